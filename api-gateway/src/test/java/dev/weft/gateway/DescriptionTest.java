package dev.weft.gateway;

import static dev.weft.gateway.RunningGateway.anonymous;
import static dev.weft.gateway.RunningGateway.send;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.jobs.Estimate;
import dev.weft.contracts.jobs.JobRequest;
import dev.weft.contracts.jobs.JobSpec;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.JobView;
import dev.weft.contracts.json.Json;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

class DescriptionTest {
    private final JsonNode api = Json.MAPPER.readTree(open("/v1/openapi.json"));

    @Test
    void theDocumentListsTheRoutesAndEveryReferenceResolves() {
        assertThat(api.get("paths").propertyNames())
                .containsExactlyInAnyOrder(
                        "/v1/jobs",
                        "/v1/jobs/{id}",
                        "/v1/jobs/{id}/logs",
                        "/v1/jobs/{id}/files",
                        "/v1/jobs/{id}/files/content",
                        "/v1/bundles",
                        "/v1/bundles/{id}",
                        "/v1/bundles/{id}/content",
                        "/v1/jobs/{id}/cancel",
                        "/v1/jobs/{id}/priority",
                        "/v1/jobs/cancel",
                        "/v1/arrays",
                        "/v1/events",
                        "/v1/jobs/{id}/exec",
                        "/v1/jobs/{id}/exec/{session}",
                        "/v1/jobs/{id}/exec/{session}/input",
                        "/v1/jobs/{id}/exec/{session}/output",
                        "/v1/jobs/{id}/tunnels",
                        "/v1/jobs/{id}/tunnels/{session}",
                        "/v1/jobs/{id}/tunnels/{session}/input",
                        "/v1/jobs/{id}/tunnels/{session}/output",
                        "/v1/services",
                        "/v1/services/{name}",
                        "/v1/services/{name}/logs",
                        "/v1/services/{name}/rollback",
                        "/v1/tokens",
                        "/v1/tokens/{id}",
                        "/v1/audit",
                        "/v1/queues",
                        "/v1/queues/{name}",
                        "/v1/queues/{name}/webhook-secret",
                        "/v1/pools",
                        "/v1/pools/{name}",
                        "/v1/usage",
                        "/v1/secrets",
                        "/v1/secrets/{name}",
                        "/v1/grid",
                        "/v1/forecasts",
                        "/v1/services/{name}/proxy/**",
                        "/v1/services/{name}/traffic",
                        "/v1/hosts/{name}",
                        "/v1/hosts/{name}/drain",
                        "/v1/hosts/{name}/resume",
                        "/v1/restore/confirm",
                        "/v1/hosts");
        assertThat(api.findValuesAsString("$ref"))
                .contains(
                        "#/components/schemas/Submission",
                        "#/components/parameters/limit",
                        "#/components/parameters/cursor")
                .allMatch(reference -> api.at(reference.substring(1)).isObject());
        assertThat(api.at("/components/securitySchemes/token/scheme").asString())
                .isEqualTo("bearer");
        assertThat(Json.MAPPER.readTree(open("/v3/api-docs"))).isEqualTo(api);
    }

    @Test
    void aJobIsDescribedAsItIsWritten() {
        JobSpec spec = JobRequest.read(api.at("/components/schemas/Submission/examples/0"), "default")
                .spec();
        JsonNode written = Json.MAPPER.valueToTree(new JobView(
                "j1",
                spec,
                List.of(),
                List.of(),
                null,
                "admin",
                "default",
                Instant.EPOCH,
                JobState.QUEUED,
                null,
                null,
                null,
                null,
                null,
                Estimate.fallback(spec),
                List.of()));
        JsonNode described = api.at("/components/schemas/JobView/properties");

        assertThat(described.propertyNames()).containsExactlyInAnyOrderElementsOf(written.propertyNames());
        assertThat(described.at("/type/enum")).hasToString("[\"training\",\"batch_inference\",\"quantization\"]");
        assertThat(described.at("/timeLimit/type")).hasToString("[\"string\",\"null\"]");
        assertThat(described.at("/gpus/oneOf/0/type").asString()).isEqualTo("integer");
        assertThat(described.at("/gpus/oneOf/1/properties").propertyNames()).containsExactly("min", "max");
    }

    @Test
    void aSubmissionHasNoRequiredFieldAndItsExampleUsesKnownFields() {
        JsonNode submission = api.at("/components/schemas/Submission");

        assertThat(submission.get("required")).isNull();
        assertThat(submission.at("/examples/0").propertyNames())
                .contains("command")
                .isSubsetOf(submission.get("properties").propertyNames());
    }

    @ParameterizedTest
    @ValueSource(strings = {"/docs", "/swagger-ui.html"})
    void thePageIsOpen(String path) {
        assertThat(open(path)).contains("swagger-ui-bundle.js").doesNotContain("https://");
    }

    @Test
    void thePageLoadsNothingFromElsewhere() {
        assertThat(open("/swagger-ui/swagger-initializer.js"))
                .contains("validatorUrl: \"none\"")
                .doesNotContain("https://");
    }

    @Test
    void thePageAsksForTheTokenAndNotForAnotherApi() {
        assertThat(open("/v1/openapi.json")).contains("press Authorize");
        assertThat(open("/swagger-ui/swagger-initializer.js")).contains("BaseLayout");
    }

    private static String open(String path) {
        var reply = send(anonymous(path)).join();
        assertThat(reply.statusCode()).isEqualTo(200);
        return reply.body();
    }
}
