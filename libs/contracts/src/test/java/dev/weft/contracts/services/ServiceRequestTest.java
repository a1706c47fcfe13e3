package dev.weft.contracts.services;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.weft.contracts.json.Json;
import dev.weft.contracts.schema.InvalidRequestException;
import dev.weft.contracts.schema.RequestReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.node.ObjectNode;

class ServiceRequestTest {
    private static ServiceSpec read(String fields) {
        return request(fields).spec();
    }

    private static ServiceRequest request(String fields) {
        return request(
                ("{'command': ['serve']" + fields + "}").replace('\'', '"').getBytes(UTF_8));
    }

    private static ServiceRequest request(byte[] body) {
        return ServiceRequest.read(RequestReader.parse(body, ServiceRequest.class), "default");
    }

    @Test
    void aCommandAloneIsOneReplicaOfOneGpuThatLendsWithinTheDefaultBudget() {
        assertThat(read("")).isEqualTo(Json.read("""
                        {"queue": "default", "command": ["serve"], "env": {}, "secretEnv": {}, "mounts": [], "gpuIds": "index",
                         "gpusPerReplica": 1, "minReplicas": 1, "maxReplicas": 1, "concurrencyPerReplica": 8,
                         "startupTimeout": "PT15M", "drainTimeout": "PT5M", "timeZone": "UTC", "strict": false,
                         "shortfallBudget": 0.1}""", ServiceSpec.class));
    }

    @Test
    void theMostReplicasFollowTheLeastAndARateReplacesTheConcurrency() {
        assertThat(read(", 'minReplicas': 3").maxReplicas()).isEqualTo(3);
        assertThat(read(", 'minReplicas': 0").maxReplicas()).isEqualTo(1);
        assertThat(read(", 'requestsPerSecondPerReplica': 0.5").load()).isEqualTo(Load.REQUESTS_PER_SECOND);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
        'minReplicas': 3, 'maxReplicas': 2                           | maxReplicas
        'minReplicas': -1                                            | minReplicas
        'gpusPerReplica': 0                                          | gpusPerReplica
        'gpusPerReplica': 4, 'maxSwap': 2                            | maxSwap
        'requestsPerSecondPerReplica': 0                             | requestsPerSecondPerReplica
        'requestsPerSecondPerReplica': 1, 'concurrencyPerReplica': 1 | concurrencyPerReplica
        'healthPath': 'health'                                       | healthPath
        'healthPath': '/is it up'                                    | healthPath
        'startupTimeout': 'soon'                                     | startupTimeout
        'timeZone': 'London'                                         | timeZone
        'env': {'WEFT_PORT': '80'}                                   | env.WEFT_PORT
        'shortfallBudget': -0.1                                      | shortfallBudget
        'shortfallBudget': '1%'                                      | shortfallBudget
        'gpus': 2                                                    | gpus
        """)
    void aRefusalNamesItsField(String fields, String field) {
        assertThatExceptionOfType(InvalidRequestException.class)
                .isThrownBy(() -> read(", " + fields))
                .extracting(InvalidRequestException::field)
                .isEqualTo(field);
    }

    @Test
    void theExampleIsAccepted() throws IOException {
        byte[] example = Files.readAllBytes(Path.of("../../examples/vllm/service.json"));
        assertThat(request(example).spec().launch().command()).containsSequence("--port", "$WEFT_PORT");
    }

    @Test
    void aBudgetIsAPercentageOfWhichAStrictServiceSpendsNone() {
        assertThat(read(", 'shortfallBudget': 0.5").effectiveShortfallBudget()).isEqualTo(0.5);
        assertThat(read(", 'shortfallBudget': 0.5, 'strict': true").effectiveShortfallBudget())
                .isZero();
        assertThatExceptionOfType(InvalidRequestException.class)
                .isThrownBy(() -> read(", 'shortfallBudget': 101"))
                .withMessage("shortfallBudget must be a percentage from 0 to 100, not 101");
    }

    @Test
    void aStoredServiceStaysStrictUntilAPutSaysOtherwise() {
        ServiceSpec stored = read(", 'strict': true");

        assertThat(request(", 'minReplicas': 2").replacing(stored))
                .isEqualTo(read(", 'minReplicas': 2, 'strict': true"));
        assertThat(request(", 'strict': null").replacing(stored).strict()).isTrue();
        assertThat(request(", 'strict': false").replacing(stored).strict()).isFalse();
        assertThat(request("").replacing(read("")).strict()).isFalse();
    }

    @Test
    void aSpecThatWasStoredWithoutABudgetHasTheDefault() {
        ObjectNode stored = Json.MAPPER.valueToTree(read(", 'shortfallBudget': 5"));
        stored.remove("shortfallBudget");

        assertThat(Json.read(stored.toString(), ServiceSpec.class)).isEqualTo(read(""));
    }
}
