package dev.weft.client.command;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ThrottledTest {
    @RegisterExtension
    final ScriptedStack stack = new ScriptedStack();

    @Test
    void aRateLimitedRequestIsSentAgainUnchanged() {

        stack.throttles("rate_limited").throttles("rate_limited").replies(ScriptedStack.job("job-1", "queued"));

        assertThat(stack.weft("submit", "true").out()).contains("job-1");
        assertThat(stack.requests).hasSize(3).containsOnly(stack.requests.get(0));
    }

    @Test
    void aRequestThrottledForAWrongTokenIsNotSentAgain() {

        assertThat(stack.throttles("too_many_failures").weft("audit").exitCode())
                .isEqualTo(2);
        assertThat(stack.requests).hasSize(1);
    }
}
