package dev.weft.benchmarks.load;

import dev.weft.contracts.bus.AssignmentSet;
import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.bus.HostReport;
import dev.weft.contracts.bus.HostReport.Work;
import dev.weft.contracts.bus.SetVersion;
import dev.weft.contracts.jobs.DriverKind;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.stack.servers.ReservedPort;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;

/** Speaks a host's side of the protocol and runs nothing. An attempt counts as running once its assignment is read. */
final class FakeHost {
    static final int GPUS = 8;

    /** Nothing asks a fake host for logs. */
    private static final String NO_URL = "http://127.0.0.1:0";

    private final String pool;
    private final String name;
    private final List<HostReport.Gpu> gpus;
    private Map<AttemptId, Work> attempts = new LinkedHashMap<>();
    private SetVersion applied = SetVersion.NONE;

    FakeHost(String pool, String name) {
        this.pool = pool;
        this.name = name;
        gpus = Stream.generate(() -> new HostReport.Gpu(
                        "GPU-" + UUID.randomUUID(),
                        "NVIDIA H100 80GB HBM3",
                        97,
                        71_000,
                        81_559,
                        640.5,
                        66,
                        false,
                        null))
                .limit(GPUS)
                .toList();
    }

    /** Returns the attempts that the set starts. */
    List<AssignmentSet.Assignment> apply(AssignmentSet set) {
        if (!applied.isBefore(set.version())) {
            return List.of();
        }
        List<AssignmentSet.Assignment> started = new ArrayList<>();
        Map<AttemptId, Work> kept = new LinkedHashMap<>();
        for (AssignmentSet.Assignment attempt : set.attempts()) {
            Work work = attempts.get(attempt.id());
            if (work == null) {
                work = new Work(attempt.id(), attempt.gpus(), Instant.now(), null, null, null, null);
                started.add(attempt);
            }
            kept.put(attempt.id(), work);
        }
        attempts = kept;
        applied = set.version();
        return started;
    }

    void succeed(AttemptId attempt) {
        var end = new HostReport.End(Instant.now(), Outcome.SUCCEEDED, 0, null);
        attempts.computeIfPresent(
                attempt, (id, work) -> new Work(id, work.gpus(), work.startedAt(), end, null, null, null));
    }

    void succeedOldest() {
        attempts.keySet().stream().findFirst().ifPresent(this::succeed);
    }

    HostReport report() {
        return new HostReport(
                pool,
                name,
                NO_URL,
                ReservedPort.LOOPBACK,
                0,
                Set.of(DriverKind.PROCESS),
                true,
                "journal-of-" + name,
                applied,
                gpus,
                List.copyOf(attempts.values()),
                null,
                null,
                null,
                null);
    }
}
