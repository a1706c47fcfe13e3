package dev.weft.admission.spec;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.weft.contracts.jobs.GpuIds;
import dev.weft.contracts.json.Json;
import dev.weft.contracts.services.Load;
import dev.weft.contracts.services.ServiceSpec;
import dev.weft.platform.web.ApiException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.node.ObjectNode;

class ServiceReaderTest {
    private static ServiceSpec read(String fields) throws IOException {
        return request(fields).spec();
    }

    private static ServiceRequest request(String fields) throws IOException {
        return ServiceReader.read(new ByteArrayInputStream(
                ("{'command': ['serve']" + fields + "}").replace('\'', '"').getBytes(UTF_8)));
    }

    @Test
    void aCommandAloneIsOneReplicaOfOneGpuThatLendsWithinTheDefaultBudget() throws IOException {
        assertThat(read(""))
                .isEqualTo(new ServiceSpec(
                        "default",
                        null,
                        null,
                        List.of("serve"),
                        null,
                        Map.of(),
                        Map.of(),
                        List.of(),
                        GpuIds.INDEX,
                        1,
                        1,
                        1,
                        null,
                        8.0,
                        null,
                        null,
                        Duration.ofMinutes(15),
                        Duration.ofMinutes(5),
                        ZoneId.of("UTC"),
                        false,
                        0.1));
    }

    @Test
    void theMostReplicasFollowTheLeastAndARateReplacesTheConcurrency() throws IOException {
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
        assertThatExceptionOfType(ApiException.class)
                .isThrownBy(() -> read(", " + fields))
                .extracting(
                        refusal -> refusal.problem().status(),
                        refusal -> refusal.problem().field())
                .containsExactly(400, field);
    }

    @Test
    void theExampleIsAccepted() throws IOException {
        try (InputStream example = Files.newInputStream(Path.of("../examples/vllm/service.json"))) {
            assertThat(ServiceReader.read(example).spec().command()).containsSequence("--port", "$WEFT_PORT");
        }
    }

    @Test
    void aBudgetIsAPercentageOfWhichAStrictServiceSpendsNone() throws IOException {
        assertThat(read(", 'shortfallBudget': 0.5").effectiveShortfallBudget()).isEqualTo(0.5);
        assertThat(read(", 'shortfallBudget': 0.5, 'strict': true").effectiveShortfallBudget())
                .isZero();
        assertThatExceptionOfType(ApiException.class)
                .isThrownBy(() -> read(", 'shortfallBudget': 101"))
                .withMessage("shortfallBudget must be a percentage from 0 to 100, not 101");
    }

    @Test
    void aStoredServiceStaysStrictUntilAPutSaysOtherwise() throws IOException {
        ServiceSpec stored = read(", 'strict': true");

        assertThat(request(", 'minReplicas': 2").replacing(stored))
                .isEqualTo(read(", 'minReplicas': 2, 'strict': true"));
        assertThat(request(", 'strict': null").replacing(stored).strict()).isTrue();
        assertThat(request(", 'strict': false").replacing(stored).strict()).isFalse();
        assertThat(request("").replacing(read("")).strict()).isFalse();
    }

    @Test
    void aSpecThatWasStoredWithoutABudgetHasTheDefault() throws IOException {
        ObjectNode stored = Json.MAPPER.valueToTree(read(", 'shortfallBudget': 5"));
        stored.remove("shortfallBudget");

        assertThat(Json.read(stored.toString(), ServiceSpec.class)).isEqualTo(read(""));
    }
}
