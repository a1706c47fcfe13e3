package dev.weft.client.jobs;

import static dev.weft.client.command.ScriptedStack.job;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.client.command.ScriptedStack;
import dev.weft.client.command.ScriptedStack.Request;
import dev.weft.client.command.ScriptedStack.Run;
import dev.weft.contracts.json.Json;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

class SubmitCommandTest {
    @RegisterExtension
    final ScriptedStack stack = new ScriptedStack();

    @TempDir
    Path folder;

    @Test
    void optionsBecomeFieldsAndOnlyTheIdIsPrinted() {
        Run run = stack.replies(job("j1", "queued"))
                .weft(("submit --name sft --type quantization --gpus 2-8 --priority 7 --gpu-hours 1.5 --time-limit 90m"
                                + " --feature parametersB=7.5 --feature method=gptq"
                                + " --queue q --env A=b=c --env E= --label k=v --workdir /w --gpu-ids index --idempotency-key k1 true")
                        .split(" "));

        assertThat(run.out()).isEqualTo("j1\n");
        assertThat(submitted()).isEqualTo(Json.MAPPER.readTree("""
                {"name": "sft", "type": "quantization", "gpus": {"min": 2, "max": 8}, "priority": 7, "gpuHours": 1.5,
                 "timeLimit": "90m", "queue": "q", "env": {"A": "b=c", "E": ""}, "labels": {"k": "v"}, "workdir": "/w",
                 "gpuIds": "index", "features": {"parametersB": 7.5, "method": "gptq"}, "command": ["true"]}"""));
        assertThat(stack.requests.get(0))
                .extracting(Request::line, Request::authorization, Request::key)
                .containsExactly("POST /v1/jobs", "Bearer t0ken", "k1");
    }

    @Test
    void aDeadlineIsSentWithTheCallersZoneAndItsRiskIsSaidBesideTheId() throws Exception {
        Path file = Files.writeString(folder.resolve("job.yaml"), "command: [true]\nfinishBy: 07:00\n");
        String due = job("j1", "queued")
                .replace("\"newer\":1", "\"finishBy\":\"2100-01-01T07:00:00Z\",\"deadlineRisk\":0.234");

        Run run = stack.replies(due).weft("submit", "-f", file.toString());

        assertThat(submitted().path("finishBy").asString()).isEqualTo("07:00 " + ZoneId.systemDefault());
        assertThat(run.out()).isEqualTo("j1\n");
        assertThat(run.err()).contains("Finish by ", ", 23% risk of missing it.");
        assertThat(stack.weft("show", "j1").out()).containsPattern("Finish by .*, 23% risk of missing it");
    }

    @ParameterizedTest
    @CsvSource({"PT10H, 0, true", "PT1H, 0, false", "PT1H, 90, true"})
    void aTimeLimitThatOutlastsTheDeadlineIsPointedOut(String limit, int heldMinutes, boolean outlasts) {
        Instant now = Instant.now();
        ObjectNode due = (ObjectNode) Json.MAPPER.readTree(job("j1", "queued"));
        due.put("timeLimit", limit)
                .put("notBefore", now.plus(Duration.ofMinutes(heldMinutes)).toString())
                .put("finishBy", now.plus(Duration.ofHours(2)).toString());
        stack.replies(due.toString());

        assertThat(List.of(
                        stack.weft("submit", "true").err(),
                        stack.weft("submit", "--dry-run", "true").out(),
                        stack.weft("show", "j1").out()))
                .allMatch(
                        text -> text.contains("risk not known") && text.contains("outlasts the deadline") == outlasts);
    }

    @ParameterizedTest
    @CsvSource({"dependency, after the jobs", "dependency_failed, never", "not_before, 2100-.* at the earliest"})
    void aDryRunWithoutAStartSaysWhatThatDependsOn(String code, String words) {
        ObjectNode held = (ObjectNode) Json.MAPPER.readTree(job("j1", "queued"));
        held.put("notBefore", "2100-06-01T00:00:00Z")
                .putObject("reason")
                .put("code", code)
                .put("message", "held");

        assertThat(stack.replies(held.toString())
                        .weft("submit", "--dry-run", "true")
                        .out())
                .containsPattern("would start +" + words);
    }

    @Test
    void namesMayBeListedWithCommasAndSpaces() {
        stack.replies(job("j1", "queued"))
                .weft("submit", "--queues", "default, fast", "--after", "a,b", "--after-any", "c , d", "true");

        assertThat(submitted().toString())
                .contains("[\"default\",\"fast\"]", "\"after\":[\"a\",\"b\"]", "\"afterAny\":[\"c\",\"d\"]");
        assertThat(stack.weft("submit", "--queue", "default,fast", "true").err())
                .contains("give --queues", "default,fast");
        assertThat(stack.requests).hasSize(1);
    }

    @Test
    void anImageNeedsNoCommand() {
        stack.replies(job("j1", "queued"))
                .weft(
                        ("submit --image t:1 --image-pull-secret hub --secret-env HF=hf --mount /a --mount /b:/c:ro --class spot"
                                        + " --checkpoint cooperative --checkpoint-signal USR1 --checkpoint-interval 20m"
                                        + " --checkpoint-grace 90s --isolation exclusive --retries 2")
                                .split(" "));

        assertThat(submitted()).isEqualTo(Json.MAPPER.readTree("""
                {"image": "t:1", "imagePullSecret": "hub", "secretEnv": {"HF": "hf"}, "class": "spot",
                 "mounts": [{"source": "/a", "target": "/a", "readOnly": false}, {"source": "/b", "target": "/c", "readOnly": true}],
                 "checkpoint": {"mode": "cooperative", "signal": "USR1", "interval": "20m", "grace": "90s"},
                 "isolation": "exclusive", "retries": 2}"""));
    }

    @ParameterizedTest
    @CsvSource({"--env, FOO, write --env NAME=VALUE", "--mount, /a:b, --mount must be such as"})
    void anOptionInTheWrongFormShowsTheRightOne(String option, String value, String advice) {
        Run run = stack.weft("submit", option, value, "true");

        assertThat(run.exitCode()).isEqualTo(2);
        assertThat(run.err()).contains(value, advice);
    }

    @Test
    void everythingFromTheProgramOnBelongsToTheJob() {
        stack.replies(job("j1", "queued"))
                .weft(
                        "submit",
                        "--gpus",
                        "2",
                        "train",
                        "--gpus",
                        "8",
                        "--help",
                        "--",
                        "@args",
                        "${sys:user.home}",
                        "",
                        "\"é\"",
                        "-f");

        assertThat(submitted()).isEqualTo(Json.MAPPER.readTree("""
                {"gpus": 2, "command": ["train", "--gpus", "8", "--help", "--", "@args", "${sys:user.home}", "", "\\"é\\"", "-f"]}"""));
    }

    @Test
    void aLostReplyIsRetriedUnderTheSameKey() {
        Run run = stack.hangsUp()
                .hangsUp()
                .refuses(503, "restarting")
                .replies(job("j1", "queued"))
                .weft("submit", "--", "true");

        assertThat(run.out()).isEqualTo("j1\n");
        assertThat(stack.requests).hasSize(4).containsOnly(stack.requests.get(0));
        assertThat(stack.requests.get(0).key()).isNotBlank();
    }

    @Test
    void aRefusalIsNotRetried() {
        Run run = stack.refuses(422, "64 GPUs are more than the pool's 16").weft("submit", "--gpus", "64", "true");

        assertThat(run).isEqualTo(new Run(2, "", "weft: 64 GPUs are more than the pool's 16\n"));
        assertThat(stack.requests).hasSize(1);
    }

    @Test
    void onALocalStackTheWorkdirIsRelativeToTheCurrentFolder() {
        Path here = Path.of("").toAbsolutePath();

        assertThat(localWorkdir("true")).isEqualTo(here.toString());
        assertThat(localWorkdir("--workdir", "runs", "true"))
                .isEqualTo(here.resolve("runs").toString());
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
    void aFileSavedOnWindowsIsReadAndOptionsOverrideIt(String charset) throws IOException {
        Path file = Files.writeString(
                folder.resolve("job.json"),
                "\uFEFF{\"command\": [\"é\"],\r\n\"priority\": 1, \"env\": {\"A\": \"1\"}}\r\n",
                Charset.forName(charset));

        stack.replies(job("j1", "queued")).weft("submit", "--file", file.toString(), "--priority", "9", "--env", "B=2");

        assertThat(submitted()).hasToString("{\"command\":[\"é\"],\"priority\":9,\"env\":{\"A\":\"1\",\"B\":\"2\"}}");
    }

    @Test
    void aBadFileIsRefusedWithItsCause() throws IOException {
        assertFileRefused("", "must hold one JSON object");
        assertFileRefused("[]", "it is empty");
        assertFileRefused("[1]", "must hold one JSON object");
        assertFileRefused("{\n\"gpus\": }", "at line 2");
        assertFileRefused("{\"gpus\": 1, \"gpus\": 2}", "gpus");
        assertFileRefused("{} {}", "not valid JSON");
        assertFileRefused("[".repeat(100_000), "nests more than 16 deep");
        assertFileRefused(" ".repeat(2_000_000), "larger than 1 MiB");
    }

    @ParameterizedTest
    @CsvSource({
        "submit, give a command",
        "submit --gpus many true, --gpus must be",
        "submit --gpu-hours NaN true, --gpu-hours must be",
        "submit --gups 2 true, --gups",
        "submit --idempotency-key clé true, ASCII",
        "submit --file absent.json, absent.json: no such file"
    })
    void badInputExitsTwoAndSendsNothing(String line, String cause) {
        assertRefused(stack.weft(line.split(" ")), cause);
    }

    private void assertFileRefused(String contents, String cause) throws IOException {
        assertRefused(
                stack.weft(
                        "submit",
                        "--file",
                        Files.writeString(folder.resolve("bad.json"), contents).toString()),
                cause);
    }

    private void assertRefused(Run run, String cause) {
        assertThat(run.err()).contains(cause);
        assertThat(run.exitCode()).isEqualTo(2);
        assertThat(stack.requests).isEmpty();
    }

    private static String localWorkdir(String... args) {
        return CommandLine.populateCommand(new JobOptions(), args)
                .toJson(true)
                .get("workdir")
                .asString();
    }

    private JsonNode submitted() {
        return Json.MAPPER.readTree(stack.requests.get(0).body());
    }
}
