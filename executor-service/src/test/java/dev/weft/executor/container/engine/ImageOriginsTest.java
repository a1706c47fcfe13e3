package dev.weft.executor.container.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.json.Json;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Image descriptions that the tests' real engine does not produce. */
class ImageOriginsTest {
    private static final String DIGEST = "sha256:" + "a".repeat(64);

    @Test
    void whatDockerBuiltHasNoOriginUntilItIsPushed() {
        assertThat(origins("'RepoTags': ['team/x:1'], 'RepoDigests': []")).isEmpty();
        assertThat(origins("'RepoDigests': ['team/x@D'], 'Identity': {'Build': [{'Ref': 'r'}]}"))
                .isEmpty();
        assertThat(origins("'RepoDigests': ['team/x@D'], 'Identity': {'Build': [{'Ref': 'r'}], 'Pull': [{}]}"))
                .extracting(ImageName::fullRepository)
                .containsExactly("docker.io/team/x");
        assertThat(origins("'RepoDigests': ['trainer@D']")).singleElement().matches(ImageName::isOfficial);
    }

    @Test
    void anImageThatHasLostItsTagOnPodmanIsStillItsRegistrys() {
        assertThat(origins("'RepoDigests': [], 'Digest': 'D', 'NamesHistory': ['r.example/x:1']"))
                .containsExactly(new ImageName("r.example/x", DIGEST));
    }

    private static List<ImageName> origins(String fields) {
        return ImageOrigins.of(
                Json.MAPPER.readTree("{" + fields.replace("D'", DIGEST + "'").replace('\'', '"') + "}"));
    }
}
