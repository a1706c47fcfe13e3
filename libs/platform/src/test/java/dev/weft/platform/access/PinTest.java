package dev.weft.platform.access;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.access.PublicKeyPin;
import java.net.URI;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PinTest {
    @ParameterizedTest
    @CsvSource({
        "http://head.invalid:8080, true",
        "HTTP://192.0.2.1, true",
        "http://127.0.0.1.invalid, true",
        "http://under_score, true",
        "https://head.invalid:8080, false",
        "http://localhost:8080, false",
        "http://127.0.0.1:8080, false",
        "http://[::1]:8080, false"
    })
    void aPinnedTokenGoesInClearOnlyToThisMachine(URI url, boolean exposed) {
        assertThat(PublicKeyPin.wouldBeExposed(new PublicKeyPin("0".repeat(64)).onto("secret"), url))
                .isEqualTo(exposed);
        assertThat(PublicKeyPin.wouldBeExposed("secret", url)).isFalse();
    }
}
