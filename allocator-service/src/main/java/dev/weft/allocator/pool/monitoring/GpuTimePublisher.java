package dev.weft.allocator.pool.monitoring;

import dev.weft.allocator.pool.records.PoolRecords;
import dev.weft.allocator.pool.records.TrackedHost;
import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.bus.GpuTimeMeasured;
import dev.weft.contracts.bus.HostReport;
import dev.weft.contracts.jobs.GpuTime;
import dev.weft.contracts.jobs.Telemetry;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Passes the hosts' totals of busy GPU time on to the usage ledger while work runs. The longer an attempt has run, the
 * less often they are sent, so that the ledger is never far behind and a heartbeat costs no write.
 */
public final class GpuTimePublisher {
    /** A pool sends at most one message in this time. */
    private static final Duration SHORTEST_PAUSE = Duration.ofSeconds(5);

    private static final Duration LONGEST_LAG = Duration.ofMinutes(5);

    /** Before that, an attempt's totals are sent when a tenth of their time is new. */
    private static final int LAG_DIVISOR = 10;

    private record Source(AttemptId attempt, String host) {}

    private final PoolRecords records;
    private Map<Source, Instant> sentUntil = new HashMap<>();
    private Instant lastRound = Instant.EPOCH;

    public GpuTimePublisher(PoolRecords records) {
        this.records = records;
    }

    public void publishIfDue(Instant now) {
        if (Duration.between(lastRound, now).abs().compareTo(SHORTEST_PAUSE) < 0) {
            return;
        }
        lastRound = now;
        List<GpuTimeMeasured.Part> parts = new ArrayList<>();
        Map<Source, Instant> stillRunning = new HashMap<>();
        for (TrackedHost host : records.hosts().all()) {
            for (AttemptId attempt : host.attempts()) {
                var source = new Source(attempt, host.name());
                host.observed()
                        .work(attempt)
                        .map(HostReport.Work::telemetry)
                        .map(Telemetry::gpuTime)
                        .ifPresent(time -> {
                            Instant sent = sentUntil.get(source);
                            if (sent == null || isDue(time, sent)) {
                                boolean replica = records.job(attempt.jobId()).isReplica();
                                parts.add(new GpuTimeMeasured.Part(attempt, replica, host.name(), time));
                                sent = time.until();
                            }
                            stillRunning.put(source, sent);
                        });
            }
        }
        sentUntil = stillRunning;
        if (!parts.isEmpty()) {
            records.send(new GpuTimeMeasured(records.pool(), parts));
        }
    }

    private static boolean isDue(GpuTime time, Instant sent) {
        Duration allowedLag = Collections.min(List.of(
                LONGEST_LAG, Duration.between(time.since(), time.until()).dividedBy(LAG_DIVISOR)));
        return sent.plus(allowedLag).isBefore(time.until());
    }
}
