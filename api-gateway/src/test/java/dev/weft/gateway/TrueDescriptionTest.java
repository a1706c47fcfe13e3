package dev.weft.gateway;

import static dev.weft.gateway.RunningGateway.anonymous;
import static dev.weft.gateway.RunningGateway.send;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.jobs.JobRequest;
import dev.weft.contracts.json.Json;
import dev.weft.contracts.schema.RequestReader;
import dev.weft.contracts.services.ServiceRequest;
import dev.weft.gateway.description.ApiDocument;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** What the OpenAPI document says of a request's fields is what the API does with them. */
class TrueDescriptionTest {
    private static final JsonNode SCHEMAS = Json.MAPPER
            .readTree(send(anonymous("/v1/openapi.json")).join().body())
            .at("/components/schemas");

    /** For the objects inside requests, a valid one of which a test changes one field. */
    private static final JsonNode PARTS = Json.MAPPER.readTree("""
            {"gpus": {"min": 1, "max": 1048576}, "array": {"count": 1}, "terminal": {"rows": 1, "columns": 1, "type": "xterm"}}""");

    private final SoftAssertions all = new SoftAssertions();
    private int boundsTried;

    @Test
    void aNumberIsAcceptedAtEachStatedBoundAndRefusedPastIt() {
        ApiDocument.REQUESTS.keySet().forEach(request -> {
            ObjectNode body = example(request).remove(List.of("maxReplicas", "guaranteedGpus"));
            SCHEMAS.at("/" + request + "/properties").forEachEntry((name, schema) -> {
                tryBounds(request, name, schema, number -> body.deepCopy().put(name, number));
                Stream.concat(Stream.of(schema), schema.path("oneOf").valueStream())
                        .forEach(form -> form.path("properties")
                                .forEachEntry((inner, bounds) -> tryBounds(
                                        request,
                                        name + "." + inner,
                                        bounds,
                                        number -> body.deepCopy()
                                                .set(
                                                        name,
                                                        ((ObjectNode) PARTS.required(name))
                                                                .deepCopy()
                                                                .put(inner, number)))));
            });
        });
        all.assertAll();
        assertThat(boundsTried).isGreaterThan(40);
    }

    @Test
    void sendingAStatedDefaultChangesNothing() {
        ApiDocument.REQUESTS
                .keySet()
                .forEach(request -> SCHEMAS.at("/" + request + "/properties").forEachEntry((name, schema) -> {
                    if (schema.has("default")) {
                        ObjectNode without = example(request).remove(List.of(name));
                        all.assertThat(read(request, without.deepCopy().set(name, schema.get("default"))))
                                .as("%s.%s", request, name)
                                .isEqualTo(read(request, without));
                    }
                }));
        all.assertAll();
    }

    /** A queue with a lower maxPriority gives a job that instead, and refuses one that asks for 5. */
    @Test
    void priorityHasNoStatedDefault() {
        JsonNode submission = SCHEMAS.get("Submission");
        assertThat(submission.at("/properties/priority").has("default")).isFalse();
        assertThat(submission.at("/properties/priority/description").asString()).contains("maxPriority");
        assertThat(submission.at("/examples/0").has("priority")).isFalse();
    }

    private void tryBounds(String request, String field, JsonNode schema, Function<BigDecimal, JsonNode> bodyWith) {
        Map.of("minimum", -1, "maximum", 1, "exclusiveMinimum", 0, "exclusiveMaximum", 0)
                .forEach((bound, outwards) -> {
                    if (schema.has(bound)) {
                        boundsTried++;
                        BigDecimal past = schema.get(bound).decimalValue().add(BigDecimal.valueOf(outwards));
                        BigDecimal within = outwards == 0
                                ? new BigDecimal("0.5")
                                : schema.get(bound).decimalValue();
                        all.assertThatCode(() -> read(request, bodyWith.apply(within)))
                                .as("%s.%s", request, field)
                                .doesNotThrowAnyException();
                        all.assertThatThrownBy(() -> read(request, bodyWith.apply(past)))
                                .as("%s.%s", request, field)
                                .hasMessageStartingWith(field + " must be");
                    }
                });
    }

    private static ObjectNode example(String request) {
        return (ObjectNode) SCHEMAS.at("/" + request + "/examples/0").deepCopy();
    }

    private static Record read(String request, JsonNode body) {
        Class<? extends Record> type = ApiDocument.REQUESTS.get(request);
        return type == JobRequest.class
                ? JobRequest.read(body, "default")
                : type == ServiceRequest.class ? ServiceRequest.read(body, "default") : RequestReader.read(body, type);
    }
}
