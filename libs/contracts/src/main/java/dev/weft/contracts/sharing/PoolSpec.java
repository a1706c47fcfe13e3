package dev.weft.contracts.sharing;

import dev.weft.contracts.jobs.GpuRequest;
import dev.weft.contracts.json.Json;
import dev.weft.contracts.schema.ApiField;
import dev.weft.contracts.schema.ApiObject;
import dev.weft.contracts.schema.Bounds;
import dev.weft.contracts.schema.RequestReader;
import org.jspecify.annotations.Nullable;

/** A pool's settings. */
@ApiObject(example = "{\"pricePerGpuHour\": 2.5}")
public record PoolSpec(
        @ApiField(value = "In any currency.", orElse = "1") @Bounds(max = 1_000_000_000)
        double pricePerGpuHour,

        @ApiField(value = "The part of the price that a spot job pays.", orElse = "0.5") @Bounds(max = 1)
        double spotFactor,

        @ApiField(value = "How many hosts are set aside for jobs of a whole host or more.", orElse = "0")
        @Bounds(max = GpuRequest.MAX)
        int largeJobHosts,

        @ApiField("For a CPU job's cores, and those of a GPU job beyond its share. If absent, 1% of pricePerGpuHour.")
        @Nullable
        @Bounds(max = 1_000_000_000)
        Double pricePerCpuHour,

        @ApiField("The same for a GiB of memory. If absent, 0.1% of pricePerGpuHour.")
        @Nullable
        @Bounds(max = 1_000_000_000)
        Double pricePerGibHour,

        @ApiField(
                value = "Whether a job's GPUs on one host must be consecutive. Set it to false for NVSwitch hosts.",
                orElse = "true")
        boolean contiguous) {
    public static PoolSpec defaults() {
        return RequestReader.read(Json.MAPPER.createObjectNode(), PoolSpec.class);
    }
}
