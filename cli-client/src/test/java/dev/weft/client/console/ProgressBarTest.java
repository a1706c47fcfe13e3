package dev.weft.client.console;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.PrintWriter;
import java.io.StringWriter;
import org.junit.jupiter.api.Test;

class ProgressBarTest {

    @Test
    void itIsDrawnAndClearedOnATerminalAndNowhereElse() {
        assertThat(drawn(true)).isEqualTo("\r\u001B[Ka? [#####               ] 25% of 4M\r\u001B[Kdone\n");
        assertThat(drawn(false)).isEqualTo("done\n");
    }

    private static String drawn(boolean onTerminal) {
        var text = new StringWriter();
        try (var bar = new ProgressBar(new PrintWriter(text), onTerminal)) {
            bar.show("a\u001B", 1 << 20, 4 << 20);
            bar.note("done");
        }
        return text.toString();
    }
}
