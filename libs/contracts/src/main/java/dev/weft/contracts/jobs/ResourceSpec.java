package dev.weft.contracts.jobs;

import static java.util.Objects.requireNonNull;

import dev.weft.contracts.schema.ApiField;
import dev.weft.contracts.schema.Bounds;
import org.jspecify.annotations.Nullable;

/** What a job asks of the cluster. */
public record ResourceSpec(
        @ApiField(value = "An exact count, or a range from which a power of two is picked.", orElse = "1")
        GpuRequest gpus,

        @ApiField(value = "An exclusive job takes whole hosts.", orElse = "shared")
        Isolation isolation,

        @ApiField("Your own figure for the work.") @Nullable @Bounds(aboveMin = true, max = Estimate.MAX_GPU_HOURS)
        Double gpuHours) {
    public ResourceSpec {
        requireNonNull(gpus, "gpus");
        requireNonNull(isolation, "isolation");
    }

    public static ResourceSpec ofReplica(int gpus) {
        return new ResourceSpec(GpuRequest.exactly(gpus), Isolation.SHARED, null);
    }
}
