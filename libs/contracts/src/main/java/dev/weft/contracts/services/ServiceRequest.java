package dev.weft.contracts.services;

import static dev.weft.contracts.schema.TextFormat.NAME;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.weft.contracts.json.Json;
import dev.weft.contracts.schema.ApiField;
import dev.weft.contracts.schema.ApiObject;
import dev.weft.contracts.schema.CrossChecked;
import dev.weft.contracts.schema.Format;
import dev.weft.contracts.schema.JsonField;
import dev.weft.contracts.schema.RequestReader;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * The body of {@code PUT /v1/services/NAME}.
 *
 * @param spec what a new service gets
 * @param namesStrict whether {@code strict} was given, rather than filled in
 */
@ApiObject(
        description =
                "Only command or image is needed. A replica must listen on $WEFT_PORT, which is also filled in in its command.",
        example = "{\"command\": [\"python3\", \"-m\", \"http.server\", \"$WEFT_PORT\"], \"maxReplicas\": 4}")
public record ServiceRequest(
        @JsonUnwrapped ServiceSpec spec,
        @JsonIgnore boolean namesStrict,

        @ApiField(
                value = "The ids of jobs or arrays that must succeed before this spec is rolled out.",
                expected = "an array of jobs' ids")
        List<@Format(NAME) String> after)
        implements CrossChecked {
    public static ServiceRequest read(JsonNode body, String defaultQueue) {
        return RequestReader.read(body, ServiceRequest.class, Map.of("queue", defaultQueue));
    }

    @Override
    public ServiceRequest crossCheck(JsonField given) {
        return new ServiceRequest(
                spec,
                given.child("strict").isPresent(),
                after.stream().distinct().toList());
    }

    /** What a stored service gets. A put that says nothing of {@code strict} must not take that promise away. */
    public ServiceSpec replacing(ServiceSpec stored) {
        if (namesStrict) {
            return spec;
        }
        ObjectNode fields = Json.MAPPER.valueToTree(spec);
        return Json.MAPPER.treeToValue(fields.put("strict", stored.strict()), ServiceSpec.class);
    }
}
