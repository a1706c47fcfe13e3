package dev.weft.contracts.jobs;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How one host's part of an attempt has used its GPUs. A figure that could not be read is null.
 *
 * @param utilizationPercent the latest reading, as a mean over the attempt's GPUs
 * @param peakMemoryMib the most that any one of its GPUs has held
 * @param meanPowerWatts of all its GPUs together
 * @param throttledPercent the share of readings in which heat or power slowed a GPU
 * @param idleGpus the UUIDs of its GPUs that have done next to nothing
 * @param sharedWith jobs that ran on the host meanwhile
 * @param idleFor how long every reading of each of its GPUs has been idle; null if the last was busy or unknown
 * @param noOutputFor how long it has printed nothing; null without a {@code noOutputTimeout}, or if that is unknown
 * @param gpuTime null until a utilization has been read
 */
public record Telemetry(
        String host,
        @Nullable Integer utilizationPercent,
        @Nullable Double meanUtilizationPercent,
        @Nullable Integer peakMemoryMib,
        @Nullable Double meanPowerWatts,
        @Nullable Double throttledPercent,
        List<String> idleGpus,
        List<String> sharedWith,
        @Nullable Duration idleFor,
        @Nullable Duration noOutputFor,
        @Nullable GpuTime gpuTime) {}
