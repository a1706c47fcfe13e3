package dev.weft.admission.logs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class PrefixedLinesTest {
    private final PrefixedLines lines = new PrefixedLines("h");

    @Test
    void aBarIsShownAtOnceWhicheverEndItsReturnIsAt() {
        assertThat(follow(lines, "\r10%")).isEqualTo("[h] 10%\r");
        assertThat(follow(lines, "\r20%\r30%")).isEqualTo("[h] 20%\r[h] 30%\r");
        assertThat(follow(lines, "40%\r")).isEqualTo("[h] 40%\r");
        assertThat(lines.heldBytes()).isZero();
        assertThat(lines.takeRest()).asString(UTF_8).isEqualTo("\n");
    }

    @Test
    void ordinaryLinesStayWhole() {
        assertThat(follow(lines, "one\r\ntw")).isEqualTo("[h] one\r\n");
        assertThat(follow(lines, "o\nthree")).isEqualTo("[h] two\n");
        assertThat(lines.takeRest()).asString(UTF_8).isEqualTo("[h] three\n");
    }

    @Test
    void aReaderThatResumesAnywhereGetsWhatOneThatStayedDoes() {
        String log = "start\n\r10%\r20%\r\r\ndos\r\n1/2\r2/2\rdone\n";
        for (int cut = 0; cut <= log.length(); cut++) {
            var stayed = new PrefixedLines("h");
            String before = follow(stayed, log.substring(0, cut));
            String resumed = follow(new PrefixedLines("h"), log.substring(cut - stayed.heldBytes()));

            assertThat(resumed).isEqualTo(follow(stayed, log.substring(cut)));
            assertThat((before + resumed).replaceAll("\\[h] |\r", "")).isEqualTo(log.replace("\r", ""));
        }
    }

    private static String follow(PrefixedLines lines, String printed) {
        return new String(lines.add(printed.getBytes(UTF_8)), UTF_8) + new String(lines.takeRedrawn(), UTF_8);
    }
}
