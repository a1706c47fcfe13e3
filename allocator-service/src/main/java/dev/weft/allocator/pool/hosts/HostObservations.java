package dev.weft.allocator.pool.hosts;

import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.bus.HostReport;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the current leader has observed of a host. None of it is stored, because the host's next report tells a new
 * leader the same. The durations count only time during which the allocator had read every report.
 */
public final class HostObservations {
    private @Nullable HostReport report;
    private @Nullable Instant lastSeen;
    private @Nullable SecondExecutor secondExecutor;
    private ReportedHistory history = new ReportedHistory();
    private Duration silence = Duration.ZERO;
    private Duration ownSilence = Duration.ZERO;
    private Duration sinceSetWasSent = Duration.ZERO;

    /** How long the host has had a new assignment set without applying any. */
    private Duration lag = Duration.ZERO;

    private boolean behind;

    /**
     * Another executor that reports under this host's name, and is ignored.
     *
     * @param overlapped whether the host's own executor has reported since, which shows that this one did not replace
     *     it
     */
    public record SecondExecutor(String url, Instant lastSeen, boolean overlapped) {}

    /**
     * {@code receivedAt} is null for an old report from Kafka's backlog, which does not show that the host is up now.
     */
    public void reported(HostReport next, @Nullable Instant receivedAt) {
        if (report != null && !report.applied().equals(next.applied())) {
            madeProgress();
        }
        report = next;
        silence = Duration.ZERO;
        ownSilence = Duration.ZERO;
        if (receivedAt != null) {
            lastSeen = receivedAt;
        }
    }

    public @Nullable HostReport report() {
        return report;
    }

    public @Nullable Instant lastSeen() {
        return lastSeen;
    }

    /** What the latest report says of the attempt. */
    public Optional<HostReport.Work> work(AttemptId id) {
        return Stream.ofNullable(report)
                .flatMap(latest -> latest.attempts().stream())
                .filter(work -> work.id().equals(id))
                .findFirst();
    }

    /** Every launch needs the checkpoint folder, so a host on which that folder hangs can start nothing. */
    public boolean storageHangs() {
        return report != null && report.storage() != null && report.storage().hangs();
    }

    /** For a host behind a gateway, only {@link #gatewayHeartbeat} adds to its {@link #ownSilence}. */
    public void addSilence(Duration time, boolean behindGateway) {
        silence = silence.plus(time);
        if (!behindGateway) {
            ownSilence = silence;
        }
    }

    /**
     * {@code sincePrevious} is null after an outage of the gateway, and the host's own silence then starts again at
     * zero.
     */
    public void gatewayHeartbeat(@Nullable Duration sincePrevious) {
        ownSilence = sincePrevious == null
                ? Duration.ZERO
                : Collections.min(List.of(silence, ownSilence.plus(sincePrevious)));
    }

    public Duration silence() {
        return silence;
    }

    /** The part of the silence during which a report would have arrived, had the host sent one. */
    public Duration ownSilence() {
        return ownSilence;
    }

    public void setWasSent() {
        sinceSetWasSent = Duration.ZERO;
    }

    public void addTimeSinceSetWasSent(Duration time) {
        sinceSetWasSent = sinceSetWasSent.plus(time);
    }

    public Duration sinceSetWasSent() {
        return sinceSetWasSent;
    }

    /** Returns how long the host has now gone without applying a set. */
    public Duration addLag(Duration time) {
        lag = lag.plus(time);
        return lag;
    }

    public void markBehind() {
        behind = true;
    }

    /** A host that is behind gets no work until it has applied another assignment set. */
    public boolean isBehind() {
        return behind;
    }

    /** The host has applied a set, or has sent another page of its history. */
    public void madeProgress() {
        lag = Duration.ZERO;
        behind = false;
    }

    public @Nullable SecondExecutor secondExecutor() {
        return secondExecutor;
    }

    public void setSecondExecutor(@Nullable SecondExecutor executor) {
        secondExecutor = executor;
    }

    public ReportedHistory history() {
        return history;
    }

    public void clearHistory() {
        history = new ReportedHistory();
    }
}
