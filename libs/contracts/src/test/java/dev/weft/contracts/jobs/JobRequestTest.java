package dev.weft.contracts.jobs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.weft.contracts.api.DrainRequest;
import dev.weft.contracts.json.Json;
import dev.weft.contracts.schema.InvalidRequestException;
import dev.weft.contracts.schema.RequestReader;
import dev.weft.contracts.sharing.QueueSpec;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class JobRequestTest {
    private static JobSpec read(String json) {
        return JobRequest.read(RequestReader.parse(json.getBytes(UTF_8), JobRequest.class), "default")
                .spec();
    }

    private static InvalidRequestException refusal(String json) {
        return catchThrowableOfType(InvalidRequestException.class, () -> read(json));
    }

    @Test
    void onlyTheCommandIsNeeded() {
        assertThat(
                        read(
                                "\uFEFF{\"command\": [\"/usr/bin/python3\", \"\"], \"after\": [], \"retries\": 0, \"image\": null}\r\n"))
                .isEqualTo(Json.read("""
                        {"name": "python3", "type": "training", "queue": "default", "labels": {}, "features": {},
                         "command": ["/usr/bin/python3", ""], "env": {}, "secretEnv": {}, "mounts": [], "gpuIds": "index",
                         "gpus": 1, "isolation": "shared", "priority": 5, "class": "on_demand", "retries": 0}""", JobSpec.class));
    }

    @ParameterizedTest
    @CsvSource({
        "trainer, trainer",
        "localhost:5000/team/my_trainer:v1.2-RC, my_trainer",
        "Registry.example/a@sha256:0123456789abcdef0123456789abcdef, a"
    })
    void anImageNeedsNoCommandAndNamesTheJob(String image, String name) {
        assertThat(read("{\"image\": \"" + image + "\"}"))
                .extracting(
                        JobSpec::name,
                        spec -> spec.launch().image(),
                        spec -> spec.launch().command())
                .containsExactly(name, image, List.of());
    }

    @Test
    void everyFieldIsKept() {
        JobSpec spec = read("""
                {"name": "sft-7b", "type": "training", "queue": "default", "labels": {"sweep": "lr"}, "image": "trainer:1",
                 "imagePullSecret": "hub", "command": ["torchrun", "train.py"], "workdir": "/app", "env": {},
                 "secretEnv": {"HF_TOKEN": "hf"}, "mounts": [{"source": "/nfs/data/", "target": "/data", "readOnly": true}],
                 "gpus": {"min": 2, "max": 8}, "priority": 5, "class": "spot", "isolation": "exclusive", "retries": 2, "after": [],
                 "checkpoint": {"mode": "cooperative", "signal": "SIGUSR1", "interval": "20m", "grace": "90s"}}""");
        assertThat(spec)
                .extracting(
                        "launch.imagePullSecret",
                        "launch.secretEnv",
                        "launch.mounts",
                        "policy.jobClass",
                        "resources.isolation",
                        "policy.retries",
                        "policy.checkpoint")
                .containsExactly(
                        "hub",
                        Map.of("HF_TOKEN", "hf"),
                        List.of(new Mount("/nfs/data", "/data", true)),
                        JobClass.SPOT,
                        Isolation.EXCLUSIVE,
                        2,
                        new Checkpoint(
                                Checkpoint.Mode.COOPERATIVE, "USR1", Duration.ofMinutes(20), Duration.ofSeconds(90)));
        assertThat(Json.read(Json.write(spec), JobSpec.class)).isEqualTo(spec);
    }

    /** A repeated idempotency key is judged by comparing the new spec with the stored one. */
    @Test
    void aStoredSpecEqualsItsSubmission() {
        JobSpec spec = read("""
                {"command": ["x"], "gpus": {"min": 2, "max": 8}, "timeLimit": "1-12", "gpuHours": 12, "env": {"B": "é", "A": "1"},
                 "features": {"tokens": 2e9, "parametersB": 7, "batch": 8.0, "method": "sft"}}""");
        assertThat(spec.policy().timeLimit()).isEqualTo(Duration.ofHours(36));
        assertThat(Json.read(Json.write(spec), JobSpec.class)).isEqualTo(spec);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            "gpu_hours": 1                      | gpu_hours  | unknown field gpu_hours; did you mean gpuHours?
            "gpus": {"min": 1, "max": 2, "n": 1} | gpus.n     | unknown field gpus.n
            "gpus": -1                          | gpus       | whole number from 0
            "gpus": {"min": 0, "max": 2}        | gpus.min   | whole number from 1
            "gpus": 0.5                         | gpus       | give gpuFraction
            "gpus": 1e999                       | gpus       | whole number
            "gpu": 2                            | gpu        | did you mean gpus?
            "gpuFraction": 1                    | gpuFraction | below 1
            "gpuFraction": 0.001                | gpuFraction | at least 0.01
            "gpuFraction": 0.5, "gpus": 2       | gpuFraction | gpus must be 1
            "gpus": 0, "isolation": "exclusive" | isolation  | a CPU job
            "gpus": 0, "gpuHours": 2            | gpuHours   | a CPU job
            "memory": "32"                      | memory     | with its unit
            "memory": 32                        | memory     | with its unit
            "memory": "1M"                      | memory     | at least 16M
            "cpus": 0                           | cpus       | from 1 to 4096
            "gpus": 1.5                         | gpus       | not 1.5
            "gpus": "2"                         | gpus       | not "2"
            "gpus": 99999999999                 | gpus       | whole number
            "gpus": {"min": 4, "max": 2}        | gpus.max   | from 4
            "gpus": {"max": 2}                  | gpus.min   | is required
            "priority": 11                      | priority   | from 1 to 10, not 11
            "type": "Training"                  | type       | one of training, batch_inference, quantization
            "gpuHours": 1e999                   | gpuHours   | at most
            "gpuHours": 0                       | gpuHours   | above 0
            "timeLimit": "soon"                 | timeLimit  | such as "30m"
            "timeLimit": "PT-1H"                | timeLimit  | from 1 second
            "timeLimit": 90                     | timeLimit  | such as "30m"
            "name": "a\\nb"                     | name       | control characters
            "workdir": "app"                    | workdir    | an absolute path
            "env": {"A": 1}                     | env.A      | must be a string
            "env": {"A=B": "c"}                 | env.A=B    | not a variable's name
            "env": {"A": "\\u0000"}             | env.A      | NUL
            "env": {"WEFT_JOB_ID": "x"}         | env.WEFT_JOB_ID | set by Weft
            "env": {"CUDA_VISIBLE_DEVICES": ""} | env.CUDA_VISIBLE_DEVICES | set by Weft
            "labels": ["a"]                     | labels     | an object
            "features": {"parameters_b": 7}     | features.parameters_b | did you mean parametersB
            "features": {"parametersB": -7}     | features.parametersB | above 0
            "features": {"parametersB": "7"}    | features.parametersB | a number
            "features": {"tokens": 0}           | features.tokens | above 0
            "features": {"tokens": 1e400}       | features.tokens | at most
            "features": {"batch": 0.5}          | features.batch | a whole number
            "features": {"method": "gptq"}      | features.method | one of sft, dpo for training
            "features": {"adapter": 1}          | features.adapter | one of full, lora
            "type": "quantization", "features": {"adapter": "lora"} | features.adapter | unknown field
            "after": "job-1"                    | after      | an array of jobs
            "after": [7]                        | after[0]   | a string
            "array": 3                          | array      | an object
            "array": {"count": 1001}            | array.count | from 1 to 1000
            "array": {"maxRunning": 2}          | array.count | is required
            "array": {"count": 2, "maxRunning": 0} | array.maxRunning | from 1 to 1000
            "retries": -1                       | retries    | from 0 to 100
            "isolation": "whole"                | isolation  | one of shared, exclusive
            "image": "Trainer"                  | image      | in lower case
            "image": "a b"                      | image      | an image's name
            "image": "a/../b"                   | image      | an image's name
            "imagePullSecret": "hub"            | imagePullSecret | needs an image
            "secretEnv": {"WEFT_ATTEMPT": "s"}  | secretEnv.WEFT_ATTEMPT | set by Weft
            "secretEnv": {"A": "a b"}           | secretEnv.A | a secret's name
            "secretEnv": {"A": "s"}, "env": {"A": ""} | secretEnv.A | is also in env
            "mounts": [{"source": "/a", "target": "/a"}] | mounts | needs an image
            "mounts": ["/a:/a"]                 | mounts[0]  | an object
            "mounts": [{"source": "/a/../b", "target": "/a"}] | mounts[0].source | without ..
            "mounts": [{"source": "/a", "target": "//"}] | mounts[0].target | root
            "mounts": [{"source": "/a", "target": "/t"}, {"source": "/b", "target": "/t/"}] | mounts[1].target | earlier mount
            "mounts": [{"source": "/a", "target": "/a", "readOnly": "yes"}] | mounts[0].readOnly | true or false
            "class": "spot"                     | checkpoint.mode | required of a spot job
            "class": "spot", "checkpoint": {"mode": "none"}, "evictable": false | evictable | cannot be false for a spot job
            "checkpoint": "none"                | checkpoint | an object
            "checkpoint": {"mode": "none", "interval": "1h"} | checkpoint.interval | needs the mode cooperative
            "checkpoint": {"mode": "cooperative", "signal": "KILL"} | checkpoint.signal | one of USR1
            "checkpoint": {"mode": "cooperative", "signal": 10} | checkpoint.signal | one of USR1
            "checkpoint": {"mode": "cooperative", "grace": "2h"} | checkpoint.grace | to 60 minutes
            """)
    void aRefusalNamesTheField(String field, String path, String detail) {
        InvalidRequestException problem = refusal("{\"command\": [\"true\"], " + field + "}");
        assertThat(problem.code())
                .isEqualTo(problem.getMessage().startsWith("unknown field") ? "unknown_field" : "invalid_field");
        assertThat(problem.field()).isEqualTo(path);
        assertThat(problem.getMessage()).contains(detail);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            {}                                   | command is required
            {"command": "python train.py"}       | command must be an array of strings
            {"command": []}                      | command must name a program
            {"command": ["a", 1]}                | command[1] must be a string, not 1
            ``                                   | the body must be a JSON object
            []                                   | the body must be a JSON object
            {"command": ["a"]                    | not valid JSON at line 1
            {"command": ["a"]} {}                | not valid JSON
            {"command": ["a"], "command": ["b"]} | Duplicate
            """)
    void aMalformedBodyIsExplained(String body, String detail) {
        assertThat(refusal(body).getMessage()).contains(detail).doesNotContain("`");
    }

    @ParameterizedTest
    @CsvSource({
        "2h, 1970-01-01T02:00:00Z",
        "+2h, 1970-01-01T02:00:00Z",
        "36:00:00, 1970-01-02T12:00:00Z",
        "22:00 Europe/Oslo, 1970-01-01T21:00:00Z",
        "1970-01-02T03:00:00+01:00, 1970-01-02T02:00:00Z"
    })
    void aDrainIsByADurationOrATime(String by, Instant expected) {
        assertThat(new DrainRequest(by, null, false).deadline(Instant.EPOCH)).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource({"22:00, 22:00 UTC, 22m", "7:30:00, 7:30:00 UTC, 7h30m", "24:00, 00:00 UTC, 24m"})
    void aDrainIsNotByWhatCouldBeEither(String by, String asTime, String asDuration) {
        assertThatThrownBy(() -> new DrainRequest(by, null, false).deadline(Instant.EPOCH))
                .hasMessageContainingAll("ambiguous", '"' + asTime + '"', '"' + asDuration + '"');
    }

    @Test
    void aTimeLimitIsNoAmountToAdd() {
        assertThat(refusal("{\"command\": [\"a\"], \"timeLimit\": \"+30m\"}").getMessage())
                .contains("timeLimit must be the total length");
    }

    @ParameterizedTest
    @CsvSource({"members", "admins"})
    void aQueueNamesOnlyUsersThatATokenCanHave(String field) {
        var queue = Json.MAPPER.createObjectNode();
        queue.putArray(field).add("lead@lab.example").add(" ann");

        assertThatThrownBy(() -> RequestReader.read(queue, QueueSpec.class))
                .hasMessageContaining(field + "[1] must be a name");
    }

    @Test
    void sizeAndNestingHaveLimits() {
        assertThat(refusal("{\"command\": [\"" + "x".repeat(300_000) + "\"]}").code())
                .isEqualTo("body_too_large");
        assertThat(refusal("[".repeat(100_000)).getMessage()).contains("nests more than 16 deep");
        assertThat(refusal("{\"command\": [" + "\"x\",".repeat(2000) + "\"x\"]}")
                        .getMessage())
                .contains("at most 1024");
    }
}
