package dev.weft.contracts.services;

import static dev.weft.contracts.schema.TextFormat.NAME;
import static dev.weft.contracts.schema.TextFormat.URL_PATH;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.weft.contracts.jobs.GpuRequest;
import dev.weft.contracts.jobs.JobSpec;
import dev.weft.contracts.jobs.JobType;
import dev.weft.contracts.jobs.LaunchSpec;
import dev.weft.contracts.jobs.PolicySpec;
import dev.weft.contracts.jobs.ResourceSpec;
import dev.weft.contracts.schema.ApiField;
import dev.weft.contracts.schema.Bounds;
import dev.weft.contracts.schema.CrossChecked;
import dev.weft.contracts.schema.DurationBounds;
import dev.weft.contracts.schema.Format;
import dev.weft.contracts.schema.JsonField;
import java.time.Duration;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A service's description. In JSON, the fields of its launch stand beside its own. */
public record ServiceSpec(
        @ApiField(
                "Its replicas count towards this queue's guarantee, cap and share. It also decides the pool and the shared"
                        + " secrets. If absent, the token's defaultQueue, or else default.")
        @Format(NAME)
        String queue,

        @JsonUnwrapped LaunchSpec launch,

        @ApiField(value = "All on one host.", orElse = "1") @Bounds(min = 1, max = GpuRequest.MAX_PER_HOST)
        int gpusPerReplica,

        @ApiField(ResourceSpec.FRACTION_DESCRIPTION) @Nullable @Bounds(aboveMin = true, max = 1, belowMax = true)
        Double gpuFraction,

        @ApiField(value = "With 0, the first request after a pause waits for a start.", orElse = "1")
        @Bounds(max = ServiceSpec.MAX_REPLICAS)
        int minReplicas,

        @ApiField("At least minReplicas. If absent, as minReplicas, or 1 if that is 0.")
        @Bounds(min = 1, max = ServiceSpec.MAX_REPLICAS)
        Integer maxReplicas,

        @ApiField("What one replica can take. Give this or concurrencyPerReplica.")
        @Nullable
        @Bounds(aboveMin = true, max = ServiceSpec.MAX_LOAD)
        Double requestsPerSecondPerReplica,

        @ApiField("The open requests that one replica can take; " + ServiceSpec.DEFAULT_CONCURRENCY
                + ", if neither is given.")
        @Nullable
        @Bounds(aboveMin = true, max = ServiceSpec.MAX_LOAD)
        Double concurrencyPerReplica,

        @ApiField("The most GPUs that it gains and gives up in a minute: at least gpusPerReplica. No limit, if absent.")
        @Nullable
        @Bounds(min = 1, max = GpuRequest.MAX)
        Integer maxSwap,

        @ApiField("A replica is ready while a GET of this gives 2xx. If absent, while / gives less than 500.")
        @Nullable
        @Format(URL_PATH)
        String healthPath,

        @ApiField(value = "A replica that is not ready this long after its launch has failed.", orElse = "PT15M")
        @DurationBounds(max = "2d")
        Duration startupTimeout,

        @ApiField(value = "The longest that open requests put off a replica's stop.", orElse = "PT5M")
        @DurationBounds(max = "2d")
        Duration drainTimeout,

        @ApiField(value = "Where its traffic's days and weeks are counted.", orElse = "UTC")
        ZoneId timeZone,

        @ApiField("Whether lending its GPUs takes no risk, so that an on-demand job needs a time limit to borrow them."
                + " If absent, a new service is not strict, and a stored one stays as it is.")
        boolean strict,

        @ApiField(
                value = "The percentage of its demand that lending may leave unmet, unless it is strict.",
                orElse = "" + ServiceSpec.DEFAULT_SHORTFALL_BUDGET,
                expected = "a percentage")
        @Bounds(max = ServiceSpec.MAX_SHORTFALL_BUDGET)
        Double shortfallBudget)
        implements CrossChecked {
    /** In percent. */
    public static final double DEFAULT_SHORTFALL_BUDGET = 0.1;

    /** In percent. */
    public static final int MAX_SHORTFALL_BUDGET = 100;

    static final int MAX_REPLICAS = 4096;
    static final long MAX_LOAD = 1_000_000_000;
    static final int DEFAULT_CONCURRENCY = 8;

    public ServiceSpec {
        requireNonNull(queue, "queue");
        requireNonNull(startupTimeout, "startupTimeout");
        requireNonNull(drainTimeout, "drainTimeout");
        requireNonNull(timeZone, "timeZone");
        maxReplicas = requireNonNullElse(maxReplicas, Math.max(1, minReplicas));
        if (requestsPerSecondPerReplica == null && concurrencyPerReplica == null) {
            concurrencyPerReplica = (double) DEFAULT_CONCURRENCY;
        }
        // Release 0.1.0 stored specs without it.
        shortfallBudget = requireNonNullElse(shortfallBudget, DEFAULT_SHORTFALL_BUDGET);
    }

    @Override
    public ServiceSpec crossCheck(JsonField given) {
        ResourceSpec.checkFraction(given, gpuFraction, "gpusPerReplica", gpusPerReplica == 1);
        if (requestsPerSecondPerReplica != null && concurrencyPerReplica != null) {
            throw given.child("concurrencyPerReplica")
                    .invalid("cannot be given with requestsPerSecondPerReplica: a service is sized by one");
        } else if (maxReplicas < minReplicas) {
            throw given.child("maxReplicas").outOfRange(minReplicas, MAX_REPLICAS);
        } else if (maxSwap != null && maxSwap < gpusPerReplica) {
            throw given.child("maxSwap").outOfRange(gpusPerReplica, GpuRequest.MAX);
        }
        return this;
    }

    /** The percentage of its demand that lending may leave unmet, which is 0 for a strict service. */
    public double effectiveShortfallBudget() {
        return strict ? 0 : shortfallBudget;
    }

    /** Whether a replica that was launched for this spec needs no replacing under the other. */
    public boolean launchesAs(ServiceSpec other) {
        return replica("").equals(other.replica("")) && Objects.equals(healthPath, other.healthPath);
    }

    /** A replica as the job that a host runs. No estimator sees it, so its type has no effect. */
    public JobSpec replica(String service) {
        return new JobSpec(
                service,
                JobType.BATCH_INFERENCE,
                queue,
                List.of(),
                Map.of(),
                Map.of(),
                launch,
                ResourceSpec.ofReplica(gpusPerReplica, gpuFraction),
                PolicySpec.OF_REPLICA,
                List.of());
    }

    /** The GPUs that so many replicas take, when fractions are packed onto as few as can hold them. */
    public int gpusFor(int replicas) {
        return (replicas * gpusPerReplica + replicasPerGpu() - 1) / replicasPerGpu();
    }

    /** 1, unless several of its fractions fit on a GPU. */
    public int replicasPerGpu() {
        return gpuFraction == null ? 1 : (int) (1 / gpuFraction + 1e-9);
    }

    public Load load() {
        return concurrencyPerReplica == null ? Load.REQUESTS_PER_SECOND : Load.CONCURRENCY;
    }
}
