package dev.weft.gateway;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.json.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Holds the API to its committed description. With {@code -Dopenapi.write=true} it writes that first. */
class ReleasedApiTest {
    /** What the changelog gives an upgrade step for. */
    private static final List<String> ANNOUNCED =
            List.of("post /v1/jobs body.gpuIds has a tighter limit or another default");

    private static final Path RELEASED = Path.of("../docs/openapi.json");

    private static JsonNode released;
    private static JsonNode current;

    @BeforeAll
    static void read() throws IOException {
        current = Json.MAPPER.readTree(RunningGateway.send(RunningGateway.anonymous("/v1/openapi.json"))
                .join()
                .body());
        ((ObjectNode) current).remove("servers");
        if (Boolean.getBoolean("openapi.write")) {
            Files.writeString(RELEASED, current.toPrettyString() + "\n");
        }
        released = Json.MAPPER.readTree(RELEASED);
    }

    @Test
    void nothingThatWasReleasedIsBroken() {
        assertThat(new BreakingChanges(withUnstatedRules(released), current).find())
                .isSubsetOf(ANNOUNCED);
    }

    /**
     * Release 0.1.0 enforced limits that its description left out, and took durations in more spellings than it said. To state
     * those now breaks nothing, but to tighten one would. A null removes a keyword.
     */
    private static JsonNode withUnstatedRules(JsonNode description) {
        JsonNode corrected = description.deepCopy();
        Json.MAPPER
                .readTree(ReleasedApiTest.class.getResourceAsStream("/unstated-rules.json"))
                .forEachEntry((pointer, rules) -> {
                    JsonNode schema = corrected.at("/components/schemas");
                    for (String step : pointer.substring(1).split("/", -1)) {
                        schema = schema.isArray() ? schema.required(Integer.parseInt(step)) : schema.required(step);
                        // A copy, since replies share the schema that it refers to.
                        if (schema instanceof ObjectNode reference && reference.has("$ref")) {
                            JsonNode target = description.at(
                                    reference.remove("$ref").asString().substring(1));
                            reference.setAll((ObjectNode) target.deepCopy());
                        }
                    }
                    ((ObjectNode) schema).setAll((ObjectNode) rules).removeNulls();
                });
        return corrected;
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            /paths/~1v1~1jobs | post | | post /v1/jobs is gone
            /paths/~1v1~1jobs/post/responses | 201 | | post /v1/jobs 201 is gone
            /paths/~1v1~1jobs/get | parameters | | get /v1/jobs query limit is gone
            /components/parameters/limit | required | true | get /v1/jobs query limit is newly required
            /components/schemas/JobView/properties | state | | get /v1/jobs/{id} 200.state is gone
            /components/schemas/JobView/properties/id | type | "integer" | get /v1/jobs/{id} 200.id has changed its type
            /components/schemas/JobView/properties/id | type | ["string", "null"] | get /v1/jobs/{id} 200.id has changed its type
            /components/schemas/JobView/properties/type | enum | ["training"] | get /v1/jobs/{id} 200.type has lost values
            /components/schemas/Submission | required | ["name"] | post /v1/jobs body has changed its required fields
            /components/schemas/Submission/properties | gpus | {"type": "integer"} | post /v1/jobs body.gpus has changed one of its forms
            /components/schemas/Submission/properties/priority | maximum | 3 | post /v1/jobs body.priority has a tighter limit or another default
            """)
    void eachKindOfBreakIsFound(String parent, String field, String value, String finding) {
        JsonNode changed = released.deepCopy();
        var node = (ObjectNode) changed.at(parent);
        if (value == null) {
            node.remove(field);
        } else {
            node.set(field, Json.MAPPER.readTree(value));
        }

        assertThat(new BreakingChanges(released, changed).find()).contains(finding);
    }

    @Test
    void aNewRouteOrFieldBreaksNothing() {
        JsonNode earlier = released.deepCopy();
        ((ObjectNode) earlier.at("/paths")).remove("/v1/grid");
        ((ObjectNode) earlier.at("/components/schemas/Submission/properties")).remove("retries");

        assertThat(new BreakingChanges(earlier, released).find()).isEmpty();
    }
}
