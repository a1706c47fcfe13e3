package dev.weft.allocator.pool.jobs;

import dev.weft.allocator.checkpoints.SavedRanks;
import dev.weft.contracts.jobs.Attempt;
import dev.weft.contracts.jobs.Reason;
import dev.weft.scheduling.pool.EarlierAttempts;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A summary of a job's ended attempts, with all that its next attempt depends on. Stored as JSON. Admission keeps the
 * attempts themselves, so this does not grow with their number.
 *
 * @param ran their total run time
 * @param gpuHours their total GPU-hours, including work that no checkpoint saved
 * @param interruptions how many were stopped by the scheduler, or lost
 * @param failedOn the last few hosts on which a run failed or was lost, oldest first; null if there are none
 * @param saved where its checkpoint is; null until an attempt of a cooperative job has started
 */
public record JobHistory(
        EarlierAttempts past,
        Duration ran,
        double gpuHours,
        int interruptions,
        Failures failures,
        @Nullable RetryBackoff setback,
        @Nullable List<String> failedOn,
        @Nullable SavedRanks saved) {
    /** Keeps the stored record small, however often a spot job is lost. */
    private static final int MAX_FAILED_HOSTS = 16;

    /**
     * How the latest attempt went wrong.
     *
     * @param notBefore the end of the back-off
     */
    public record RetryBackoff(Attempt attempt, Reason reason, Instant notBefore) {}

    /**
     * The failures that count against the job's limits. Failed launches are counted only since it last ran.
     *
     * @param retries how many of its {@code retries} the job has used
     * @param hosts where those launches failed
     */
    public record Failures(int retries, int launchesByJob, int launchesByHost, Set<String> hosts) {
        static Failures ofRuns(int retries) {
            return new Failures(retries, 0, 0, Set.of());
        }

        /**
         * Whether every failed launch was refused by a host that is not set up for the job. Such refusals are not
         * counted, and waiting does not cure them.
         */
        public boolean wereAllRefusals() {
            return launchesByJob + launchesByHost == 0;
        }
    }

    public static JobHistory none(Instant submittedAt) {
        return new JobHistory(
                EarlierAttempts.none(submittedAt), Duration.ZERO, 0, 0, Failures.ofRuns(0), null, null, null);
    }

    public JobHistory with(SavedRanks ranks) {
        return new JobHistory(past, ran, gpuHours, interruptions, failures, setback, failedOn, ranks);
    }

    /** A message for the owner if the next attempt will start without some of its checkpoint, and otherwise null. */
    public @Nullable String checkpointLoss() {
        return saved == null ? null : saved.loss();
    }

    /** The hosts on which a run failed or was lost. A retry should prefer others, and may still take these. */
    public Set<String> failedHosts() {
        return failedOn == null ? Set.of() : Set.copyOf(failedOn);
    }

    /** {@code failedOn} after another failure on the host. */
    public List<String> failedOnAnd(String host) {
        List<String> hosts = new ArrayList<>(failedOn == null ? List.of() : failedOn);
        hosts.remove(host);
        hosts.add(host);
        return List.copyOf(hosts.subList(Math.max(0, hosts.size() - MAX_FAILED_HOSTS), hosts.size()));
    }

    public int nextNumber() {
        return setback == null ? 1 : setback.attempt().number() + 1;
    }
}
