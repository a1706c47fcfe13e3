package dev.weft.contracts.jobs;

import dev.weft.contracts.schema.ApiField;
import dev.weft.contracts.schema.ApiObject;
import dev.weft.contracts.schema.Bounds;

/** The body of {@code PUT /v1/jobs/ID/priority}. */
@ApiObject(example = "{\"priority\": 8}")
public record PriorityRequest(
        @ApiField(value = "Higher goes first.", required = true) @Bounds(min = 1, max = PolicySpec.MAX_PRIORITY)
        int priority) {}
