package dev.weft.contracts.bus;

import static java.util.Objects.requireNonNull;

import dev.weft.contracts.jobs.GpuTime;
import java.util.List;

/** How busy the GPUs of running work have been, for the usage ledger. An ended attempt's status has its last totals. */
public record GpuTimeMeasured(String pool, List<Part> parts) implements PoolMessage.Decision {
    public GpuTimeMeasured {
        requireNonNull(pool, "pool");
        parts = List.copyOf(parts);
    }

    /** One host's part of a job's attempt, or of a replica. */
    public record Part(AttemptId attempt, boolean replica, String host, GpuTime time) {}
}
