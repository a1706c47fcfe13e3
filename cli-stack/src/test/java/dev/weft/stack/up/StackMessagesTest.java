package dev.weft.stack.up;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.bus.AttemptId;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StackMessagesTest {
    @ParameterizedTest
    @CsvSource({"j1, 1 job", "chat.1-1 chat.1-2, 2 replicas", "j1 chat.3-12 j2, 2 jobs and 1 replica"})
    void replicasAreNotCountedAsJobs(String ids, String words) {
        assertThat(StackMessages.count(Stream.of(ids.split(" "))
                        .map(id -> new AttemptId(id, 1))
                        .toList()))
                .isEqualTo(words);
    }
}
