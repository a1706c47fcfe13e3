package dev.weft.contracts.jobs;

import static dev.weft.contracts.schema.TextFormat.NAME;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.weft.contracts.json.Moments;
import dev.weft.contracts.schema.ApiField;
import dev.weft.contracts.schema.ApiObject;
import dev.weft.contracts.schema.Bounds;
import dev.weft.contracts.schema.CrossChecked;
import dev.weft.contracts.schema.Format;
import dev.weft.contracts.schema.JsonField;
import dev.weft.contracts.schema.RequestReader;
import dev.weft.contracts.schema.WireField;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * The body of {@code POST /v1/jobs}: a job as it was asked for, before its queue's defaults.
 *
 * @param namesPriority false if the spec's priority is only the usual one, which a queue may lower
 * @param relativeTimes the fields that were given as a time of day or a duration, and so differ when the body is read again
 */
@ApiObject(
        description = "Only command or image is needed.",
        example = "{\"command\": [\"sh\", \"-c\", \"echo hello from $CUDA_VISIBLE_DEVICES\"], \"timeLimit\": \"10m\"}")
public record JobRequest(
        @JsonUnwrapped JobSpec spec,
        @JsonIgnore boolean namesPriority,
        @JsonIgnore List<String> relativeTimes,

        @ApiField(value = "The ids of jobs or arrays that must succeed first.", expected = "an array of jobs' ids")
        List<@Format(NAME) String> after,

        @ApiField(
                value = "The ids of jobs or arrays that must end first, in any way.",
                expected = "an array of jobs' ids")
        List<@Format(NAME) String> afterAny,

        @ApiField("Makes several jobs, each with its own WEFT_ARRAY_INDEX.") @Nullable
        ArrayRequest array)
        implements CrossChecked {
    private static final List<String> MOMENTS = WireField.momentsOf(JobRequest.class);

    /** The field {@code array}. */
    public record ArrayRequest(
            @ApiField(value = "How many jobs.", required = true) @Bounds(min = 1, max = ArrayRequest.MAX_JOBS)
            int count,

            @ApiField("The most that run at once.") @Nullable @Bounds(min = 1, max = ArrayRequest.MAX_JOBS)
            Integer maxRunning) {
        static final int MAX_JOBS = 1000;
    }

    public static JobRequest read(JsonNode body, String defaultQueue) {
        return RequestReader.read(
                body, JobRequest.class, Map.of("queue", defaultQueue, "priority", PolicySpec.USUAL_PRIORITY));
    }

    @Override
    public JobRequest crossCheck(JsonField given) {
        return new JobRequest(
                spec,
                given.child("priority").isPresent(),
                MOMENTS.stream()
                        .filter(name ->
                                Moments.isRelative(given.child(name).json().stringValue("")))
                        .toList(),
                after.stream().distinct().toList(),
                afterAny.stream().distinct().toList(),
                array);
    }
}
