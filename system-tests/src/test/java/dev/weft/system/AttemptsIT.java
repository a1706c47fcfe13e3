package dev.weft.system;

import static dev.weft.system.Caller.json;
import static dev.weft.system.Caller.patiently;
import static dev.weft.system.Caller.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.jobs.Attempt;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.Outcome;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** Retries and drains. Each test leaves the stack idle. */
@ExtendWith(SharedStack.class)
@Tag("slow")
class AttemptsIT {
    private final LocalStack stack;
    private final Caller user;

    AttemptsIT(LocalStack stack, Caller user) {
        this.stack = stack;
        this.user = user;
    }

    @Test
    void aFollowedLogCarriesOnThroughTheRetries(@TempDir Path gates) throws Exception {
        Path gate = gates.resolve("open");
        String id = user.submit("echo try $WEFT_ATTEMPT; " + until(gate) + "[ $WEFT_ATTEMPT = 3 ]", "retries", 2);
        String logs = "/v1/jobs/" + id + "/logs";
        try (Stream<String> lines = user.lines(logs + "?follow=true").body()) {
            Iterator<String> followed = lines.iterator();
            assertThat(followed.next()).isEqualTo("try 1");
            Files.createFile(gate);
            assertThat(followed).toIterable().containsExactly("try 2", "try 3");
        }

        assertThat(user.awaitEnd(id).attempts())
                .extracting(Attempt::outcome)
                .containsExactly(Outcome.FAILED, Outcome.FAILED, Outcome.SUCCEEDED);
        assertThat(user.get(logs + "?attempt=2").body()).isEqualTo("try 2\n");
        assertThat(user.get(logs).body()).isEqualTo("try 3\n");
    }

    @Test
    void aDrainedHostTakesNothingUntilItIsResumed() throws Exception {
        String name = user.client().hosts().get(0).name();
        String host = "/v1/hosts/" + name;
        assertThat(stack.weft("drain", name, "--reason", "fans").awaitExit()).isZero();
        patiently().until(() -> json(user.get(host)).path("state").asString().equals("drained"));
        assertThat(json(user.get(host)).path("reason").asString()).isEqualTo("fans");
        assertThat(stack.weft("forget", name).awaitExit())
                .as("it still reports")
                .isEqualTo(2);
        assertThat(user.post("/v1/hosts/nowhere/drain", "").statusCode()).isEqualTo(404);

        String id = user.submit("true", "gpus", 16);
        user.awaitJob(id, job -> job.reason() != null && job.reason().message().contains("is drained"));
        assertThat(user.post(host + "/resume", "").statusCode()).isEqualTo(200);

        assertThat(user.awaitEnd(id).state()).isEqualTo(JobState.SUCCEEDED);
    }
}
