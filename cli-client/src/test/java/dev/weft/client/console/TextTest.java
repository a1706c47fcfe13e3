package dev.weft.client.console;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class TextTest {
    @Test
    void whatATerminalWouldActOnIsReplacedAndOtherTextIsKept() {
        for (int unsafe : new int[] {0, '\n', '\r', 0x1B, 0x7F, 0x9B, 0x200F, 0x2028, 0x202E, 0x2066}) {
            assertThat(Text.printable("a" + Character.toString(unsafe) + "b")).isEqualTo("a?b");
        }
        assertThat(Text.printable("café 模型 🚀")).isEqualTo("café 模型 🚀");
    }
}
