package dev.weft.client.sharing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.client.command.ScriptedStack;
import dev.weft.client.console.RootCommand;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class QueueCommandTest {
    @RegisterExtension
    final ScriptedStack stack = new ScriptedStack(() -> RootCommand.with(List.of(QueueCommand.class)));

    @Test
    void theSpaceAfterACommaIsNoPartOfAName() {
        stack.replies(ScriptedStack.page(null))
                .replies("{}")
                .weft("queue", "put", "fast", "--admins", "lead, ann", "--members", " bo ,cy", "--json");

        assertThat(stack.requests.get(1).body()).contains("[\"lead\",\"ann\"]", "[\"bo\",\"cy\"]");
    }
}
