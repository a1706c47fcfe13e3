package dev.weft.contracts.sharing;

import dev.weft.contracts.jobs.GpuRequest;
import dev.weft.contracts.json.Json;
import dev.weft.contracts.schema.ApiField;
import dev.weft.contracts.schema.ApiObject;
import dev.weft.contracts.schema.Bounds;
import dev.weft.contracts.schema.RequestReader;

/** A pool's settings. */
@ApiObject(example = "{\"pricePerGpuHour\": 2.5}")
public record PoolSpec(
        @ApiField(value = "In any currency.", orElse = "1") @Bounds(max = 1_000_000_000)
        double pricePerGpuHour,

        @ApiField(value = "The part of the price that a spot job pays.", orElse = "0.5") @Bounds(max = 1)
        double spotFactor,

        @ApiField(value = "How many hosts are set aside for jobs of a whole host or more.", orElse = "0")
        @Bounds(max = GpuRequest.MAX)
        int largeJobHosts) {
    public static PoolSpec defaults() {
        return RequestReader.read(Json.MAPPER.createObjectNode(), PoolSpec.class);
    }
}
