package dev.weft.platform.web;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.URI;
import java.util.List;
import org.junit.jupiter.api.Test;

class FailoverUrlsTest {
    @Test
    void callsThatFailSideBySideDoNotLeadBackToTheDeadCopy() {
        URI first = URI.create("http://127.0.0.1:1");
        URI second = URI.create("http://127.0.0.1:2");
        var copies = new FailoverUrls(List.of(first, second));

        copies.failed(first);
        copies.failed(first);
        assertThat(copies.current()).isEqualTo(second);

        copies.failed(second);
        assertThat(copies.current()).isEqualTo(first);
    }
}
