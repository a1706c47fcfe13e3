package dev.weft.client.jobs;

import dev.weft.client.command.DisplayFormat;
import dev.weft.client.console.Table;
import dev.weft.contracts.jobs.Attempt;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.contracts.jobs.Telemetry;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An attempt as {@code weft show} prints it. What is unknown is left out. */
final class AttemptRows {
    private AttemptRows() {}

    static void addTo(Table table, Attempt attempt) {
        table.row("Attempt " + attempt.number(), "on " + String.join(", ", attempt.hosts()));
        if (!attempt.gpus().isEmpty()) {
            table.row("  GPUs", String.join(" ", attempt.gpus()));
        }
        add(table, "Started", attempt.startedAt(), DisplayFormat::moment);
        add(table, "Ended", attempt.endedAt(), DisplayFormat::moment);
        add(table, "Outcome", attempt.outcome(), Outcome::wireName);
        add(table, "Exit code", attempt.exitCode(), String::valueOf);
        add(table, "Detail", attempt.detail(), String::valueOf);
        add(table, "Idle for", attempt.idleFor(), DisplayFormat::span);
        add(table, "Saves every", attempt.checkpointInterval(), DisplayFormat::span);
        add(
                table,
                "Saves",
                attempt.saves(),
                saves -> String.format(
                        Locale.ROOT,
                        "%d; the last took %.1f s, at %s",
                        saves.count(),
                        saves.lastTook().toMillis() / 1000.0,
                        DisplayFormat.moment(saves.lastAt())));
        attempt.telemetry().forEach(host -> addTelemetry(table, host, attempt.endedAt() == null));
    }

    private static void addTelemetry(Table table, Telemetry host, boolean live) {
        String on = " on " + host.host();
        String figures = Stream.of(
                        figure("%.0f%% busy now", live ? host.utilizationPercent() : null),
                        figure("%.0f%% busy on average", host.meanUtilizationPercent()),
                        figure("at most %.0f MiB", host.peakMemoryMib()),
                        figure("%.0f W", host.meanPowerWatts()),
                        figure("throttled %.0f%% of the time", host.throttledPercent()))
                .flatMap(Optional::stream)
                .collect(Collectors.joining(", "));
        if (!figures.isEmpty()) {
            table.row("  Use" + on, figures);
        }
        if (!host.idleGpus().isEmpty()) {
            table.row("  Idle" + on, String.join(" ", host.idleGpus()) + ": held, but hardly used. Fewer GPUs may do.");
        }
        if (!host.sharedWith().isEmpty()) {
            table.row("  Also" + on, String.join(" ", host.sharedWith()));
        }
    }

    private static Optional<String> figure(String format, @Nullable Number value) {
        return Optional.ofNullable(value).map(known -> String.format(Locale.ROOT, format, known.doubleValue()));
    }

    private static <T> void add(Table table, String label, @Nullable T value, Function<T, String> words) {
        if (value != null) {
            table.row("  " + label, words.apply(value));
        }
    }
}
