package dev.weft.contracts.bus;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.weft.contracts.jobs.DriverKind;
import dev.weft.contracts.jobs.GpuRequest;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.contracts.jobs.Saves;
import dev.weft.contracts.jobs.Telemetry;
import dev.weft.contracts.json.WireName;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Everything that a host has and runs, sent on every change and as a heartbeat.
 *
 * @param url where the host's executor serves logs
 * @param address where other hosts reach this one
 * @param firstPort with the ports after it, one for each GPU, kept for the work on that GPU
 * @param drivers the ways in which it can run work now
 * @param journalId made when the host's journal is created, and kept as long as it is
 * @param applied the highest set that the host has applied
 * @param gpus the GPUs that the host sees now, in PCI order
 * @param attempts every attempt of the applied set, in whatever phase, and any other that has not ended yet. The
 *     allocator takes one that is missing here to be gone.
 * @param storage null from an executor that is too old to tell
 * @param gateway for a joined host, the name that the gateway which passed this on gives itself
 * @param capacity null from an executor that is too old to tell, or to run a CPU job or a fraction
 * @param history set while the latest set {@link AssignmentSet#historyAfter asks} for it
 */
public record HostReport(
        String pool,
        String host,
        String url,
        String address,
        int firstPort,
        Set<DriverKind> drivers,
        boolean pretend,
        String journalId,
        SetVersion applied,
        List<Gpu> gpus,
        List<Work> attempts,
        @Nullable CheckpointStorage storage,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable String gateway,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable AttemptHistory history,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable HostCapacity capacity)
        implements PoolMessage.Observation {
    public static final String KIND = "host_report";

    /** The longest that a healthy host stays silent. */
    public static final Duration HEARTBEAT = Duration.ofSeconds(2);

    public static final int MAX_GPUS = GpuRequest.MAX_PER_HOST;

    /** What is kept of a long text, at its start and at its end. */
    private static final int KEPT_CHARS = 500;

    public HostReport {
        requireNonNull(pool, "pool");
        requireNonNull(host, "host");
        requireNonNull(url, "url");
        requireNonNull(address, "address");
        drivers = Set.copyOf(drivers);
        requireNonNull(journalId, "journalId");
        requireNonNull(applied, "applied");
        gpus = List.copyOf(gpus);
        attempts = List.copyOf(attempts);
        if (gpus.size() > MAX_GPUS) {
            throw new IllegalArgumentException("a host may have at most " + MAX_GPUS + " GPUs");
        }
    }

    /**
     * A reading that could not be taken is null, never zero.
     *
     * @param throttled whether heat or power is slowing it
     * @param fault why it must get no work, in words; null if it may
     */
    public record Gpu(
            String uuid,
            String model,
            @Nullable Integer utilizationPercent,
            @Nullable Integer memoryUsedMib,
            @Nullable Integer memoryTotalMib,
            @Nullable Double powerWatts,
            @Nullable Integer temperatureCelsius,
            @Nullable Boolean throttled,
            @Nullable String fault) {
        public Gpu {
            requireNonNull(uuid, "uuid");
            requireNonNull(model, "model");
        }

        /** A GPU with no readings. */
        public static Gpu unread(String uuid, String model) {
            return new Gpu(uuid, model, null, null, null, null, null, null, null);
        }
    }

    /**
     * This host's part of an attempt.
     *
     * @param gpus the UUIDs that it was given
     * @param startedAt null until it is launched
     * @param end null until none of its processes is left
     * @param progress what it is doing before its launch, such as pulling an image, in words
     * @param health of a running replica, once its checks have told
     * @param timeLimit the one that is enforced; null if an earlier release runs the work, and cannot change it
     */
    public record Work(
            AttemptId id,
            List<String> gpus,
            @Nullable Instant startedAt,
            @Nullable End end,
            @Nullable String progress,
            @Nullable Saves saves,
            @Nullable Telemetry telemetry,
            @Nullable Health health,

            @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable
            TimeLimit timeLimit) {
        public Work {
            requireNonNull(id, "id");
            progress = shortened(progress);
            gpus = List.copyOf(gpus);
        }

        public Work(
                AttemptId id,
                List<String> gpus,
                @Nullable Instant startedAt,
                @Nullable End end,
                @Nullable String progress,
                @Nullable Saves saves,
                @Nullable Telemetry telemetry) {
            this(id, gpus, startedAt, end, progress, saves, telemetry, null, null);
        }

        public Work with(@Nullable Health checked) {
            return new Work(id, gpus, startedAt, end, progress, saves, telemetry, checked, timeLimit);
        }

        public Work enforcing(@Nullable TimeLimit limit) {
            return new Work(id, gpus, startedAt, end, progress, saves, telemetry, health, limit);
        }
    }

    /**
     * The verdict of a replica's health checks.
     *
     * @param failure what the last check met, in words; null if the replica is healthy
     */
    public record Health(@Nullable String failure) {
        public Health {
            failure = shortened(failure);
        }
    }

    /** Such a text may quote a job's spec or a server's reply, and a report must stay small whatever those hold. */
    private static @Nullable String shortened(@Nullable String text) {
        return text == null || text.length() <= 2 * KEPT_CHARS + 1
                ? text
                : text.substring(0, KEPT_CHARS) + "…" + text.substring(text.length() - KEPT_CHARS);
    }

    /**
     * How work ended.
     *
     * @param exitCode as a shell gives it, so 128 plus the signal for a killed command; null if there is none
     * @param detail the cause in words, where the outcome and the code do not say it
     * @param blame for a failed launch, who is at fault as far as the host can tell
     * @param checkpoint what a cooperative job has left on this host
     */
    public record End(
            Instant at,
            Outcome outcome,
            @Nullable Integer exitCode,
            @Nullable String detail,
            @Nullable Blame blame,
            @Nullable CheckpointFiles checkpoint) {
        private static final String UNDONE_BY_RESTORE =
                "the stack was restored from a backup, and the host does not know this attempt as the stack does";

        public End {
            requireNonNull(at, "at");
            requireNonNull(outcome, "outcome");
            detail = shortened(detail);
        }

        public End(Instant at, Outcome outcome, @Nullable Integer exitCode, @Nullable String detail) {
            this(at, outcome, exitCode, detail, null);
        }

        public End(
                Instant at,
                Outcome outcome,
                @Nullable Integer exitCode,
                @Nullable String detail,
                @Nullable Blame blame) {
            this(at, outcome, exitCode, detail, blame, null);
        }

        public End leaving(CheckpointFiles files) {
            return new End(at, outcome, exitCode, detail, blame, files);
        }

        /**
         * For an attempt whose number the host had used before a restore, or that it never heard of. The job gets the next
         * number, and this does not count against it.
         */
        public static End undoneByRestore(Instant now) {
            return new End(now, Outcome.LAUNCH_FAILED, null, UNDONE_BY_RESTORE, Blame.JOB);
        }

        public boolean wasUndoneByRestore() {
            return UNDONE_BY_RESTORE.equals(detail);
        }

        public End movedTo(Instant time) {
            return new End(time, outcome, exitCode, detail, blame, checkpoint);
        }
    }

    /** Who is at fault for a failed launch. */
    public enum Blame implements WireName {
        /** The host: a full disk, a broken engine, a missing GPU. Another host may do better. */
        HOST,
        /** Nobody: the host is not set up for this job's user. Another host may be. */
        HOST_SETUP,
        /** The job, in a way that may pass or differ by host: an image that cannot be pulled, a mount that is missing. */
        JOB,
        /** The job, in a way that another try will not mend: a command that does not exist. */
        JOB_FOR_GOOD
    }
}
