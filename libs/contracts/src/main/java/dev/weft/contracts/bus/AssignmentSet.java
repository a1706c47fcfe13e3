package dev.weft.contracts.bus;

import static java.util.Objects.requireNonNull;

import dev.weft.contracts.api.Addresses;
import dev.weft.contracts.jobs.JobSpec;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.contracts.jobs.RunAs;
import dev.weft.contracts.jobs.Submitter;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Everything that a host should run. The host stops whatever is not here.
 *
 * @param journalId the journal that this set is meant for. A host whose journal has another id has lost its record of
 *     what it launched, and must ignore the set.
 * @param keepCheckpoints queued jobs that will resume from the host's checkpoint folder, however long they wait
 * @param historyAfter set by a restored stack, which does not know what the host should run. The host then changes nothing,
 *     and reports the {@link AttemptHistory} after this key.
 */
public record AssignmentSet(
        String host,
        String journalId,
        SetVersion version,
        List<Assignment> attempts,
        @Nullable List<String> keepCheckpoints,
        @Nullable String historyAfter)
        implements Message {
    public AssignmentSet {
        requireNonNull(host, "host");
        requireNonNull(journalId, "journalId");
        requireNonNull(version, "version");
        attempts = List.copyOf(attempts);
    }

    public AssignmentSet(String host, String journalId, SetVersion version, List<Assignment> attempts) {
        this(host, journalId, version, attempts, null, null);
    }

    /**
     * One host's part of an attempt. It stays in the set until the allocator has recorded how it ended.
     *
     * @param gpus the UUIDs of the attempt's GPUs on this host
     * @param hosts all of the attempt's hosts, in rank order
     * @param runAs absent to run as the executor's user, or the image's
     * @param checkpoints absent if no periodic saves are wanted; a later set may change it
     * @param stop set once the work is no longer wanted: it is then stopped or never launched, and ends with this
     *     outcome. Before a stop as {@code PREEMPTED}, a cooperative job is asked to save.
     * @param serving set for a service's replica, which listens on the port of its rendezvous
     * @param resumes what earlier attempts left for this host's rank. A host that does not find it refuses the launch.
     * @param submitter absent in a set of an earlier release, whose work counts as no admin's
     * @param stall if it is stopped for being idle or printing nothing, the code of that reason. The host only remembers
     *     it, so that a restored stack can tell this stop from a preemption.
     */
    public record Assignment(
            AttemptId id,
            JobSpec spec,
            List<String> gpus,
            List<String> hosts,
            Rendezvous rendezvous,
            @Nullable RunAs runAs,
            @Nullable CheckpointSchedule checkpoints,
            @Nullable Outcome stop,
            @Nullable Serving serving,
            @Nullable CheckpointFiles resumes,
            @Nullable Submitter submitter,
            @Nullable String stall) {
        public Assignment {
            requireNonNull(id, "id");
            requireNonNull(spec, "spec");
            requireNonNull(rendezvous, "rendezvous");
            gpus = List.copyOf(gpus);
            hosts = List.copyOf(hosts);
        }

        /** For a job. */
        public Assignment(
                AttemptId id,
                JobSpec spec,
                List<String> gpus,
                List<String> hosts,
                Rendezvous rendezvous,
                @Nullable RunAs runAs,
                @Nullable CheckpointSchedule checkpoints,
                @Nullable Outcome stop) {
            this(id, spec, gpus, hosts, rendezvous, runAs, checkpoints, stop, null, null, null, null);
        }

        public Assignment withStall(@Nullable String code) {
            return new Assignment(
                    id, spec, gpus, hosts, rendezvous, runAs, checkpoints, stop, serving, resumes, submitter, code);
        }

        public Assignment with(TimeLimit limit) {
            return new Assignment(
                    id,
                    limit.applyTo(spec),
                    gpus,
                    hosts,
                    rendezvous,
                    runAs,
                    checkpoints,
                    stop,
                    serving,
                    resumes,
                    submitter,
                    stall);
        }
    }

    /** What makes an attempt a replica. Its host checks its health at {@code healthPath}, as the service's spec says. */
    public record Serving(String service, @Nullable String healthPath) {}

    /** Where the attempt's processes meet: its first host, and a port there that no other attempt is given. */
    public record Rendezvous(String address, int port) {
        public String url() {
            return "http://" + Addresses.authority(address, port);
        }
    }

    /**
     * Checkpoints are requested at {@code from} plus each multiple of {@code every}, so that all hosts of an attempt
     * ask together.
     */
    public record CheckpointSchedule(Instant from, Duration every) {}

    @Override
    public Topic topic() {
        return Topic.ASSIGNMENTS;
    }

    @Override
    public String key() {
        return host;
    }
}
