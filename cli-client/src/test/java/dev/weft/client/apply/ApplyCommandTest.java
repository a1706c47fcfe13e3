package dev.weft.client.apply;

import static dev.weft.client.command.ScriptedStack.job;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.weft.client.command.ScriptedStack;
import dev.weft.client.command.ScriptedStack.Request;
import dev.weft.client.command.ScriptedStack.Run;
import dev.weft.contracts.json.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ApplyCommandTest {
    private static final String TEAM = """
            command: [train]
            queue: vision
            ---
            {kind: service, name: chat, image: vllm}
            ---
            {kind: queue, name: vision, pool: h100}
            ---
            {kind: pool, name: h100}
            """;

    @RegisterExtension
    final ScriptedStack stack = new ScriptedStack();

    @TempDir
    Path folder;

    @Test
    void whatOthersReferToIsSentFirst() throws IOException {
        stack.replies(job("j1", "queued"));

        Run run = apply(TEAM, "--idempotency-key", "k");

        assertThat(stack.requests)
                .extracting(Request::line, Request::body, Request::key)
                .containsExactly(
                        tuple("PUT /v1/pools/h100", "{}", null),
                        tuple("PUT /v1/queues/vision", "{\"pool\":\"h100\"}", null),
                        tuple("PUT /v1/services/chat", "{\"image\":\"vllm\"}", null),
                        tuple("POST /v1/jobs", "{\"command\":[\"train\"],\"queue\":\"vision\"}", "k-1"));
        assertThat(run.out()).containsSubsequence("pool", "h100", "stored", "job", "j1");
        assertThat(run.exitCode()).isZero();
    }

    @Test
    void aServiceThatNamesAJobIsSentAfterItWithItsId() throws IOException {
        stack.replies("{\"id\": \"j1\", \"name\": \"train\"}");

        apply("""
                {kind: service, name: chat, image: vllm, after: [train]}
                ---
                {name: train, command: [train]}
                """);

        assertThat(stack.requests).extracting(Request::line).containsExactly("POST /v1/jobs", "PUT /v1/services/chat");
        assertThat(stack.requests.get(1).body()).contains("\"after\":[\"j1\"]");
    }

    @Test
    void afterAnyCannotNameALaterJob() throws IOException {
        Run run = apply("{command: [rm], afterAny: [train]}\n---\n{name: train, command: [train]}");

        assertThat(run.err()).contains("afterAny names \"train\", which must then be described before this job");
        assertThat(stack.requests).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {command: [a], after: [perp]}                       | after names "perp", which is neither
            {command: [a], afterAny: [prep, job-perp]}          | afterAny names "job-perp", which is neither
            {kind: service, name: s, image: i, after: [perp]}   | after names "perp", which is neither
            {command: [a], finishBy: 2020-01-01T07:00Z}         | finishBy is 2020-01-01T07:00:00Z, which is in the past
            {command: [a], finishBy: +1h, notBefore: +2h}       | notBefore leaves no time to run
            """)
    void aPipelineWithAWrongNameOrTimeIsNotBegun(String last, String complaint) throws IOException {
        String pipeline = "{command: [prep]}\n---\n" + last;

        assertThat(apply(pipeline).err()).contains("line 3: " + complaint);
        assertThat(apply(pipeline, "--dry-run").err()).contains("line 3: " + complaint);
        assertThat(stack.requests).isEmpty();
    }

    @Test
    void idsAreLookedUpBeforeAnythingIsSent() throws IOException {
        stack.replies("{}").replies(404, Json.MAPPER.writeValueAsBytes(Map.of("code", "no_such_job", "detail", "no")));

        Run run = apply("{command: [prep]}\n---\n{command: [a], after: [prep, job-00000000000a, job-00000000000b]}");

        assertThat(run.err()).contains("after names \"job-00000000000b\", and there is no such job");
        assertThat(stack.requests)
                .extracting(Request::line)
                .containsExactly("GET /v1/jobs/job-00000000000a", "GET /v1/jobs/job-00000000000b");
    }

    @Test
    void aMistakeInTheLastDocumentSendsNothing() throws IOException {
        Run run = apply(TEAM + "---\nkind: pool\nname: p\nspotFactor: 2");

        assertThat(run.err()).contains("team.yaml: line 12: spotFactor must be a number from 0 to 1");
        assertThat(run.exitCode()).isEqualTo(2);
        assertThat(stack.requests).isEmpty();
    }

    @Test
    void aRefusalSaysWhatWasAppliedBeforeIt() throws IOException {
        stack.replies("{}").refuses(403, "admins only");

        Run run = apply(TEAM, "--json");

        assertThat(run.err()).contains("team.yaml: line 6: admins only; 1 of 4 documents were applied");
        assertThat(run.out())
                .isEqualTo("{\"items\":[{\"kind\":\"pool\",\"name\":\"h100\",\"id\":null}],\"next\":null}\n");
        assertThat(run.exitCode()).isEqualTo(2);
    }

    @Test
    void aDryRunNeedsNoStack() throws IOException {
        stack.environment.put("WEFT_URL", "not even an address");

        assertThat(apply(TEAM, "--dry-run").out().lines()).hasSize(4).allMatch(line -> line.endsWith("checked"));
    }

    private Run apply(String text, String... options) throws IOException {
        Path file = Files.writeString(folder.resolve("team.yaml"), text);
        return stack.weft(Stream.concat(Stream.of("apply", "-f", file.toString()), Stream.of(options))
                .toArray(String[]::new));
    }
}
