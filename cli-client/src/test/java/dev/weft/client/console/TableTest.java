package dev.weft.client.console;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.List;
import org.junit.jupiter.api.Test;

class TableTest {
    private static final String REASON = "needs 16 GPUs; 8 of 16 free; it waits for job-1 to end";

    @Test
    void aRowThatFitsStaysOnOneLine() {
        assertThat(lines(61)).containsExactly("ID     REASON", "job-2  " + REASON, "job-1");
    }

    @Test
    void aLongLastCellWrapsInItsColumn() {
        assertThat(lines(48))
                .containsExactly(
                        "ID     REASON",
                        "job-2  needs 16 GPUs; 8 of 16 free; it waits for",
                        "       job-1 to end",
                        "job-1");
    }

    @Test
    void withLittleRoomItGoesBelowItsRow() {
        assertThat(lines(30))
                .containsExactly(
                        "ID     REASON",
                        "job-2",
                        "  needs 16 GPUs; 8 of 16 free;",
                        "  it waits for job-1 to end",
                        "job-1");
    }

    private static List<String> lines(int columns) {
        var out = new StringWriter();
        new Table().row("ID", "REASON").row("job-2", REASON).row("job-1", "").print(new PrintWriter(out), columns);
        return out.toString().lines().toList();
    }
}
