package dev.weft.admission.fleet;

import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weft.contracts.jobs.JobRequest;
import dev.weft.contracts.json.Json;
import dev.weft.scheduling.pool.Resources;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ResourceFeasibilityTest {
    private static final long GIB = 1L << 30;
    private static final HostSize GPU_HOST = new HostSize(8, new Resources(64, 512 * GIB));
    private static final HostSize CPU_HOST = new HostSize(0, new Resources(96, 128 * GIB));

    private static void check(String fields, HostSize... hosts) {
        String job = ("{'command': ['true'], " + fields + "}").replace('\'', '"');
        ResourceFeasibility.check(
                JobRequest.read(Json.MAPPER.readTree(job), "default").spec().resources(), "p", List.of(hosts));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"'gpus': 0, 'cpus': 96", "'gpus': 0, 'memory': '256G'", "'gpus': 8, 'cpus': 64, 'memory': '512G'"
            })
    void whatSomeHostCouldHoldIsAccepted(String fields) {
        assertThatNoException().isThrownBy(() -> check(fields, GPU_HOST, CPU_HOST));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            'gpus': 0, 'cpus': 97                   | cpus is 97, and no host of pool p can give this job more than 96
            'gpus': 8, 'cpus': 65                   | cpus is 65, and no host of pool p can give this job more than 64
            'gpus': 0, 'memory': '300G'             | memory is 300G, and no host of pool p can give this job more than 256G
            'gpus': 0, 'cpus': 40, 'memory': '200G' | memory is 200G, and no host of pool p can give this job more than 128G
            """)
    void aRefusalNamesTheResourceAndTheMostThatThereIs(String fields, String detail) {
        assertThatThrownBy(() -> check(fields, GPU_HOST, CPU_HOST)).hasMessageContaining(detail);
    }

    @Test
    void aSmallCpuJobFitsOnTheSmallestLaptop() {
        assertThatNoException().isThrownBy(() -> check("'gpus': 0", new HostSize(8, new Resources(1, GIB))));
    }

    @Test
    void aWidthThatOneHostHasTheGpusForIsNotSplitToFindCores() {
        var manyCores = new HostSize(4, new Resources(64, 64 * GIB));

        assertThatThrownBy(() -> check(
                        "'gpus': 8, 'cpus': 48", new HostSize(8, new Resources(32, 64 * GIB)), manyCores, manyCores))
                .hasMessageContaining("cpus is 48");
    }

    @Test
    void nothingIsRefusedForHostsThatAreNotKnownYet() {
        assertThatNoException().isThrownBy(() -> check("'cpus': 4000"));
        assertThatNoException().isThrownBy(() -> check("'cpus': 4000", new HostSize(8, Resources.UNLIMITED)));
    }
}
