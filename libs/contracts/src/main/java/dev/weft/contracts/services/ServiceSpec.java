package dev.weft.contracts.services;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.weft.contracts.jobs.GpuIds;
import dev.weft.contracts.jobs.GpuRequest;
import dev.weft.contracts.jobs.Isolation;
import dev.weft.contracts.jobs.JobClass;
import dev.weft.contracts.jobs.JobSpec;
import dev.weft.contracts.jobs.JobType;
import dev.weft.contracts.jobs.Mount;
import java.time.Duration;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * An accepted service's description, with the defaults filled in. The launch fields are those of a job.
 *
 * @param requestsPerSecondPerReplica what a replica can take; this or {@code concurrencyPerReplica} is set, not both
 * @param maxSwap the most GPUs that it gains and gives up in a minute; absent for no limit
 * @param healthPath a replica is ready while a GET of this gives 2xx; if absent, while a GET of / gives less than 500
 * @param drainTimeout the longest that a replica's open requests may put off its stop
 * @param timeZone where its traffic's days and weeks are counted
 * @param strict whether lending its GPUs takes no risk, so that a job that borrows them needs a time limit
 * @param shortfallBudget the percentage of its demand that lending may leave unmet, unless it is strict
 */
public record ServiceSpec(
        String queue,
        @Nullable String image,
        @Nullable String imagePullSecret,
        List<String> command,
        @Nullable String workdir,
        Map<String, String> env,
        Map<String, String> secretEnv,
        List<Mount> mounts,
        GpuIds gpuIds,
        int gpusPerReplica,
        int minReplicas,
        int maxReplicas,
        @Nullable Double requestsPerSecondPerReplica,
        @Nullable Double concurrencyPerReplica,
        @Nullable Integer maxSwap,
        @Nullable String healthPath,
        Duration startupTimeout,
        Duration drainTimeout,
        ZoneId timeZone,
        boolean strict,
        Double shortfallBudget) {
    /** In percent. */
    public static final double DEFAULT_SHORTFALL_BUDGET = 0.1;

    /** In percent. */
    public static final int MAX_SHORTFALL_BUDGET = 100;

    private static final int REPLICA_PRIORITY = 10;

    public ServiceSpec {
        requireNonNull(queue, "queue");
        requireNonNull(env, "env");
        requireNonNull(secretEnv, "secretEnv");
        requireNonNull(gpuIds, "gpuIds");

        requireNonNull(startupTimeout, "startupTimeout");
        requireNonNull(drainTimeout, "drainTimeout");
        requireNonNull(timeZone, "timeZone");
        command = List.copyOf(command);
        mounts = List.copyOf(mounts);
        // Release 0.1.0 stored specs without it.
        shortfallBudget = requireNonNullElse(shortfallBudget, DEFAULT_SHORTFALL_BUDGET);
    }

    /** The percentage of its demand that lending may leave unmet, which is 0 for a strict service. */
    public double effectiveShortfallBudget() {
        return strict ? 0 : shortfallBudget;
    }

    public ServiceSpec withStrict(boolean strict) {
        return new ServiceSpec(
                queue,
                image,
                imagePullSecret,
                command,
                workdir,
                env,
                secretEnv,
                mounts,
                gpuIds,
                gpusPerReplica,
                minReplicas,
                maxReplicas,
                requestsPerSecondPerReplica,
                concurrencyPerReplica,
                maxSwap,
                healthPath,
                startupTimeout,
                drainTimeout,
                timeZone,
                strict,
                shortfallBudget);
    }

    /** Whether a replica that was launched for the one is as good as one launched for the other. */
    public boolean launchesAs(ServiceSpec other) {
        return replica("").equals(other.replica("")) && Objects.equals(healthPath, other.healthPath);
    }

    /** A replica as the job that a host runs. No estimator sees it, so its type says nothing. */
    public JobSpec replica(String service) {
        return new JobSpec(
                service,
                JobType.BATCH_INFERENCE,
                queue,
                Map.of(),
                image,
                imagePullSecret,
                command,
                workdir,
                env,
                secretEnv,
                mounts,
                GpuRequest.exactly(gpusPerReplica),
                gpuIds,
                REPLICA_PRIORITY,
                JobClass.ON_DEMAND,
                null,
                Isolation.SHARED,
                null,
                null,
                0,
                Map.of());
    }

    public Load load() {
        return concurrencyPerReplica == null ? Load.REQUESTS_PER_SECOND : Load.CONCURRENCY;
    }
}
