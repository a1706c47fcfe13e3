package dev.weft.contracts.api;

import static java.util.Objects.requireNonNullElse;

import dev.weft.contracts.jobs.DriverKind;
import dev.weft.contracts.json.WireName;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A registered host, with its latest telemetry and what holds each GPU.
 *
 * @param reason why it is drained or faulty, and anything else that an admin should know
 * @param drainAt from when it is out of use, if it is being drained
 * @param evict whether that drain also stops on-demand jobs and replicas
 * @param capacity null if its executor is too old to tell
 * @param cpuJobs the ids of the jobs on it that hold no GPU
 */
public record HostView(
        String name,
        String pool,
        State state,
        @Nullable String reason,
        @Nullable Instant drainAt,
        Boolean evict,
        List<DriverKind> drivers,
        boolean pretend,
        @Nullable Instant lastSeen,
        List<Gpu> gpus,
        @Nullable Capacity capacity,
        List<String> cpuJobs) {

    public HostView {
        // Release 0.1.0 sends neither.
        evict = requireNonNullElse(evict, false);
        cpuJobs = requireNonNullElse(cpuJobs, List.of());
    }

    /** Its cores and memory, and how much of them its work holds. A GPU job that names none holds its GPUs' share. */
    public record Capacity(int cpus, double heldCpus, long memoryBytes, long heldMemoryBytes) {}

    /** A job or a replica that holds a part of a GPU. */
    public record Fraction(String job, double gpuFraction) {}

    public enum State implements WireName {
        READY,
        /** It is to go out of use, and either the time has not come or work still runs. */
        DRAINING,
        DRAINED,
        /** A launch failed by its fault, and it is cooling off. */
        FAULTY,
        /** It is silent. It gets nothing new and keeps its GPUs. */
        UNREACHABLE,
        /** It has been silent for so long that its work was given up. */
        LOST
    }

    /**
     * A reading that the host could not take is null. {@code fault} says why a GPU is not healthy. If it is held in
     * {@code fractions}, {@code job} is the first of those.
     */
    public record Gpu(
            int index,
            String uuid,
            String model,
            boolean healthy,
            @Nullable String fault,
            @Nullable String job,
            @Nullable Integer utilizationPercent,
            @Nullable Integer memoryUsedMib,
            @Nullable Integer memoryTotalMib,
            @Nullable Double powerWatts,
            @Nullable Integer temperatureCelsius,
            List<Fraction> fractions) {
        public Gpu {
            fractions = requireNonNullElse(fractions, List.of());
        }
    }
}
