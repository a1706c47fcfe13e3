package dev.weft.offline.replay;

import dev.weft.simulator.replay.Cluster;
import dev.weft.simulator.replay.DeadlineScore;
import dev.weft.simulator.replay.Demand;
import dev.weft.simulator.replay.ReplayPolicy;
import dev.weft.simulator.replay.ReplayScore;
import dev.weft.simulator.report.ReplayOutcome;
import dev.weft.simulator.trace.Trace;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** A replay beside its baselines and the real waits, in the words that the table and the report share. */
final class Findings {
    /** One line of the table, and one colour in the plots. The key is a policy's name, or {@code actual}. */
    record Entry(String key, String meaning, ReplayOutcome outcome) {
        List<String> scores() {
            ReplayScore score = outcome.score();
            var scores = new ArrayList<>(List.of(
                    key,
                    hours(score.meanDelayHours()),
                    hours(score.p99DelayHours()),
                    hours(score.maxDelayHours()),
                    hours(score.multiHostMeanDelayHours()),
                    String.format(Locale.ROOT, "%.1f%%", score.utilization())));
            if (score.shortfallPercent() != null) {
                scores.add(String.format(Locale.ROOT, "%.3f%%", score.shortfallPercent()));
                scores.add(String.format(Locale.ROOT, "%.1f%%", score.worstHourShortfallPercent()));
            }
            DeadlineScore deadlines = score.deadlines();
            if (deadlines != null) {
                scores.add(String.format(Locale.ROOT, "%,d", deadlines.deadlinesMet()));
                scores.add(String.format(Locale.ROOT, "%,d", deadlines.deadlinesMissed()));
                scores.add(
                        deadlines.otherJobsMeanDelayHours() == null ? "-" : hours(deadlines.otherJobsMeanDelayHours()));
            }
            return scores;
        }
    }

    static final List<String> RISK_HEADINGS =
            List.of("Deadline risk at submission", "Jobs", "Expected to miss", "Missed");

    private final Trace trace;
    private final Cluster cluster;
    private final Optional<ReplayOutcome> actual;
    private final List<Entry> entries = new ArrayList<>();

    Findings(Trace trace, Cluster cluster, Map<ReplayPolicy, ReplayOutcome> replays) {
        this.trace = trace;
        this.cluster = cluster;
        replays.forEach((policy, outcome) -> entries.add(new Entry(name(policy), meaning(policy), outcome)));
        // The real waits were had without the service.
        actual = cluster.service() == null ? ReplayOutcome.actual(trace, cluster) : Optional.empty();
        actual.ifPresent(outcome -> entries.add(new Entry("actual", "the waits that these jobs really had", outcome)));
    }

    Trace trace() {
        return trace;
    }

    List<Entry> entries() {
        return entries;
    }

    List<String> scoreHeadings() {
        var headings =
                new ArrayList<>(List.of("Policy", "Mean delay", "P99", "Longest", "Multi-host mean", "Utilization"));
        if (cluster.service() != null) {
            headings.addAll(List.of("Shortfall", "Worst hour"));
        }
        if (cluster.deadlines().percent() > 0) {
            headings.addAll(List.of("Deadlines met", "Missed", "Others' mean"));
        }
        return headings;
    }

    /** By the key of each entry. Empty without deadlines. */
    Map<String, Integer> deadlinesMissedBy() {
        Map<String, Integer> missed = new LinkedHashMap<>();
        for (Entry entry : entries) {
            Optional.ofNullable(entry.outcome().score().deadlines())
                    .ifPresent(deadlines -> missed.put(entry.key(), deadlines.deadlinesMissed()));
        }
        return missed;
    }

    /** A row under {@link #RISK_HEADINGS} for each band of risk that had jobs. Empty unless Weft was given deadlines. */
    List<List<String>> riskRows() {
        return entries.stream()
                .flatMap(entry -> Stream.ofNullable(entry.outcome().score().deadlines()))
                .flatMap(deadlines -> Stream.ofNullable(deadlines.deadlineRiskCalibration()))
                .flatMap(List::stream)
                .filter(band -> band.jobs() > 0)
                .map(band -> List.of(
                        String.format(Locale.ROOT, "%.0f%% to %.0f%%", 100 * band.from(), 100 * band.to()),
                        String.format(Locale.ROOT, "%,d", band.jobs()),
                        String.format(Locale.ROOT, "%,.1f", band.expectedMissed()),
                        String.format(Locale.ROOT, "%,d", band.missed())))
                .toList();
    }

    String headline() {
        Demand service = cluster.service();
        return count(entries.get(0).outcome().score().jobs(), "job")
                + " on %dx%d GPUs".formatted(cluster.hosts(), cluster.gpusPerHost())
                + (cluster.spotPercent() > 0 ? ", about " + cluster.spotPercent() + "% of them spot" : "")
                + (cluster.deadlines().percent() > 0
                        ? ", about " + cluster.deadlines().percent() + "% with a deadline"
                        : "")
                + (service == null ? "" : ", beside a service that peaks at " + count(service.peak(), "GPU"));
    }

    /** How often Weft's predictions held. Nothing if only baselines were replayed, since they make none. */
    Optional<String> predictions() {
        return entries.stream()
                .map(entry -> entry.outcome().score())
                .filter(score -> score.p90HeldPercent() != null)
                .findFirst()
                .map(score -> String.format(
                                Locale.ROOT,
                                "%.1f%% of the jobs stayed within the p90 of their first estimate.",
                                score.p90HeldPercent())
                        + (score.latestStartHeldPercent() == null
                                ? ""
                                : String.format(
                                        Locale.ROOT,
                                        " Of those that waited, %.1f%% started by their first latestStart.",
                                        score.latestStartHeldPercent())));
    }

    /** What the reader should know before trusting the comparison. */
    List<String> notes() {
        List<String> notes = new ArrayList<>(trace.notes());
        long peak = actual.map(outcome -> outcome.gpusInUse().peak()).orElse(0L);
        if (peak > cluster.gpus()) {
            notes.add(String.format(
                    Locale.ROOT,
                    "These jobs really held up to %,d GPUs at once, and --hosts has %,d, so the actual waits are"
                            + " those of a larger cluster.",
                    peak,
                    cluster.gpus()));
        }
        return notes;
    }

    static String name(ReplayPolicy policy) {
        return policy.name().toLowerCase(Locale.ROOT);
    }

    private static String meaning(ReplayPolicy policy) {
        return switch (policy) {
            case FAST -> "Weft, told no durations";
            case FIFO -> "strictly in the order of arrival";
            case BACKFILL -> "Slurm's kind, told every true duration";
            case DAILY -> "backfill that reserves each day's peak, not the file's";
        };
    }

    static String hours(double hours) {
        return String.format(Locale.ROOT, "%.2f h", hours);
    }

    static String count(long count, String noun) {
        return String.format(Locale.ROOT, "%,d %s%s", count, noun, count == 1 ? "" : "s");
    }
}
