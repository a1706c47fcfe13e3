package dev.weft.contracts.jobs;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import dev.weft.contracts.json.Json;
import dev.weft.contracts.schema.ApiField;
import dev.weft.contracts.schema.ApiObject;
import dev.weft.contracts.schema.Bounds;
import dev.weft.contracts.schema.CrossChecked;
import dev.weft.contracts.schema.JsonField;
import tools.jackson.databind.JsonNode;

/** How many GPUs a job can use. On the wire an exact count is a plain number, and a range is {@code {min, max}}. */
@ApiObject(orNumber = true, hintForFraction = "; for a part of one GPU, give gpuFraction")
public record GpuRequest(
        @ApiField(value = "The fewest that it can use.", required = true) @Bounds(min = 1, max = GpuRequest.MAX)
        int min,

        @ApiField(value = "The most that it can use.", required = true) @Bounds(min = 1, max = GpuRequest.MAX)
        int max)
        implements CrossChecked {
    /** The largest count of GPUs in any request. */
    public static final int MAX = 1 << 20;

    /** The scheduler keeps a host's GPUs in one 64-bit mask. */
    public static final int MAX_PER_HOST = Long.SIZE;

    @Override
    public GpuRequest crossCheck(JsonField given) {
        if (max < min) {
            throw given.child("max").outOfRange(min, MAX);
        }
        return this;
    }

    public static GpuRequest exactly(int count) {
        return new GpuRequest(count, count);
    }

    @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
    static GpuRequest fromJson(JsonNode json) {
        return json.isObject()
                ? new GpuRequest(
                        json.required("min").intValue(), json.required("max").intValue())
                : exactly(json.intValue());
    }

    @JsonValue
    Object toJson() {
        return min == max ? min : Json.MAPPER.createObjectNode().put("min", min).put("max", max);
    }

    @Override
    public String toString() {
        return min == max ? Integer.toString(min) : min + "-" + max;
    }
}
