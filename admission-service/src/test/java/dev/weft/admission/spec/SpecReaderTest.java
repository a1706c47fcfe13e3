package dev.weft.admission.spec;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.weft.contracts.api.ApiProblem;
import dev.weft.contracts.jobs.Checkpoint;
import dev.weft.contracts.jobs.GpuIds;
import dev.weft.contracts.jobs.GpuRequest;
import dev.weft.contracts.jobs.Isolation;
import dev.weft.contracts.jobs.JobClass;
import dev.weft.contracts.jobs.JobSpec;
import dev.weft.contracts.jobs.JobType;
import dev.weft.contracts.jobs.Mount;
import dev.weft.contracts.json.Json;
import dev.weft.platform.web.ApiException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SpecReaderTest {
    private static JobSpec read(String json) throws IOException {
        return SpecReader.read(new ByteArrayInputStream(json.getBytes(StandardCharsets.UTF_8)))
                .spec();
    }

    private static ApiProblem refusal(String json) {
        return catchThrowableOfType(ApiException.class, () -> read(json)).problem();
    }

    @Test
    void onlyTheCommandIsNeeded() throws IOException {
        assertThat(
                        read(
                                "\uFEFF{\"command\": [\"/usr/bin/python3\", \"\"], \"after\": [], \"retries\": 0, \"image\": null}\r\n"))
                .isEqualTo(new JobSpec(
                        "python3",
                        JobType.TRAINING,
                        "default",
                        Map.of(),
                        null,
                        null,
                        List.of("/usr/bin/python3", ""),
                        null,
                        Map.of(),
                        Map.of(),
                        List.of(),
                        GpuRequest.exactly(1),
                        GpuIds.INDEX,
                        5,
                        JobClass.ON_DEMAND,
                        null,
                        Isolation.SHARED,
                        null,
                        null,
                        0,
                        Map.of()));
    }

    @ParameterizedTest
    @CsvSource({
        "trainer, trainer",
        "localhost:5000/team/my_trainer:v1.2-RC, my_trainer",
        "Registry.example/a@sha256:0123456789abcdef0123456789abcdef, a"
    })
    void anImageNeedsNoCommandAndNamesTheJob(String image, String name) throws IOException {
        assertThat(read("{\"image\": \"" + image + "\"}"))
                .extracting(JobSpec::name, JobSpec::image, JobSpec::command)
                .containsExactly(name, image, List.of());
    }

    @Test
    void everyFieldIsKept() throws IOException {
        JobSpec spec = read("""
                {"name": "sft-7b", "type": "training", "queue": "default", "labels": {"sweep": "lr"}, "image": "trainer:1",
                 "imagePullSecret": "hub", "command": ["torchrun", "train.py"], "workdir": "/app", "env": {},
                 "secretEnv": {"HF_TOKEN": "hf"}, "mounts": [{"source": "/nfs/data/", "target": "/data", "readOnly": true}],
                 "gpus": {"min": 2, "max": 8}, "priority": 5, "class": "spot", "isolation": "exclusive", "retries": 2, "after": [],
                 "checkpoint": {"mode": "cooperative", "signal": "SIGUSR1", "interval": "20m", "grace": "90s"}}""");
        assertThat(spec)
                .extracting("imagePullSecret", "secretEnv", "mounts", "jobClass", "isolation", "retries", "checkpoint")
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
    void aStoredSpecEqualsItsSubmission() throws IOException {
        JobSpec spec = read("""
                {"command": ["x"], "gpus": {"min": 2, "max": 8}, "timeLimit": "1-12", "gpuHours": 12, "env": {"B": "é", "A": "1"},
                 "features": {"tokens": 2e9, "parametersB": 7, "batch": 8.0, "method": "sft"}}""");
        assertThat(spec.timeLimit()).isEqualTo(Duration.ofHours(36));
        assertThat(Json.read(Json.write(spec), JobSpec.class)).isEqualTo(spec);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            "gpu_hours": 1                      | 400 | gpu_hours  | unknown field gpu_hours; did you mean gpuHours?
            "gpus": {"min": 1, "max": 2, "n": 1} | 400 | gpus.n     | unknown field gpus.n
            "gpus": 0                           | 400 | gpus       | whole number from 1
            "gpus": 1.5                         | 400 | gpus       | not 1.5
            "gpus": "2"                         | 400 | gpus       | not "2"
            "gpus": 99999999999                 | 400 | gpus       | whole number
            "gpus": {"min": 4, "max": 2}        | 400 | gpus.max   | from 4
            "gpus": {"max": 2}                  | 400 | gpus.min   | is required
            "priority": 11                      | 400 | priority   | from 1 to 10, not 11
            "type": "Training"                  | 400 | type       | one of training, batch_inference, quantization
            "gpuHours": 1e999                   | 400 | gpuHours   | at most
            "gpuHours": 0                       | 400 | gpuHours   | above 0
            "timeLimit": "soon"                 | 400 | timeLimit  | such as "30m"
            "timeLimit": "PT-1H"                | 400 | timeLimit  | from 1 second
            "timeLimit": 90                     | 400 | timeLimit  | such as "30m"
            "name": "a\\nb"                     | 400 | name       | control characters
            "workdir": "app"                    | 400 | workdir    | an absolute path
            "env": {"A": 1}                     | 400 | env.A      | must be a string
            "env": {"A=B": "c"}                 | 400 | env.A=B    | not a variable's name
            "env": {"A": "\\u0000"}             | 400 | env.A      | NUL
            "env": {"WEFT_JOB_ID": "x"}         | 400 | env.WEFT_JOB_ID | set by Weft
            "env": {"CUDA_VISIBLE_DEVICES": ""} | 400 | env.CUDA_VISIBLE_DEVICES | set by Weft
            "labels": ["a"]                     | 400 | labels     | an object
            "features": {"parameters_b": 7}     | 400 | features.parameters_b | did you mean parametersB
            "features": {"parametersB": -7}     | 400 | features.parametersB | above 0
            "features": {"parametersB": "7"}    | 400 | features.parametersB | a number
            "features": {"tokens": 0}           | 400 | features.tokens | above 0
            "features": {"tokens": 1e400}       | 400 | features.tokens | at most
            "features": {"batch": 0.5}          | 400 | features.batch | a whole number
            "features": {"method": "gptq"}      | 400 | features.method | one of sft, dpo for training
            "features": {"adapter": 1}          | 400 | features.adapter | one of full, lora
            "type": "quantization", "features": {"adapter": "lora"} | 400 | features.adapter | unknown field
            "after": "job-1"                    | 400 | after      | an array of jobs
            "after": [7]                        | 400 | after[0]   | a string
            "array": 3                          | 400 | array      | an object
            "array": {"count": 1001}            | 400 | array.count | from 1 to 1000
            "array": {"maxRunning": 2}          | 400 | array.count | is required
            "array": {"count": 2, "maxRunning": 0} | 400 | array.maxRunning | from 1 to 1000
            "retries": -1                       | 400 | retries    | from 0 to 100
            "isolation": "whole"                | 400 | isolation  | one of shared, exclusive
            "image": "Trainer"                  | 400 | image      | in lower case
            "image": "a b"                      | 400 | image      | an image's name
            "image": "a/../b"                   | 400 | image      | an image's name
            "imagePullSecret": "hub"            | 400 | imagePullSecret | needs an image
            "secretEnv": {"WEFT_ATTEMPT": "s"}  | 400 | secretEnv.WEFT_ATTEMPT | set by Weft
            "secretEnv": {"A": "a b"}           | 400 | secretEnv.A | a secret's name
            "secretEnv": {"A": "s"}, "env": {"A": ""} | 400 | secretEnv.A | is also in env
            "mounts": [{"source": "/a", "target": "/a"}] | 400 | mounts | needs an image
            "mounts": ["/a:/a"]                 | 400 | mounts[0]  | an object
            "mounts": [{"source": "/a/../b", "target": "/a"}] | 400 | mounts[0].source | without ..
            "mounts": [{"source": "/a", "target": "//"}] | 400 | mounts[0].target | root
            "mounts": [{"source": "/a", "target": "/t"}, {"source": "/b", "target": "/t/"}] | 400 | mounts[1].target | earlier mount
            "mounts": [{"source": "/a", "target": "/a", "readOnly": "yes"}] | 400 | mounts[0].readOnly | true or false
            "class": "spot"                     | 400 | checkpoint.mode | required of a spot job
            "checkpoint": "none"                | 400 | checkpoint | an object
            "checkpoint": {"mode": "none", "interval": "1h"} | 400 | checkpoint.interval | needs the mode cooperative
            "checkpoint": {"mode": "cooperative", "signal": "KILL"} | 400 | checkpoint.signal | one of USR1
            "checkpoint": {"mode": "cooperative", "signal": 10} | 400 | checkpoint.signal | one of USR1
            "checkpoint": {"mode": "cooperative", "grace": "2h"} | 400 | checkpoint.grace | to 60 minutes
            """)
    void aRefusalNamesTheField(String field, int status, String path, String detail) {
        ApiProblem problem = refusal("{\"command\": [\"true\"], " + field + "}");
        assertThat(problem.status()).isEqualTo(status);
        assertThat(problem.field()).isEqualTo(path);
        assertThat(problem.detail()).contains(detail);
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
        assertThat(refusal(body).detail()).contains(detail).doesNotContain("`");
    }

    @ParameterizedTest
    @CsvSource({"2h, 1970-01-01T02:00:00Z", "1970-01-02T03:00:00+01:00, 1970-01-02T02:00:00Z"})
    void aDrainIsByADurationOrATime(String by, Instant expected) throws IOException {
        var body = new ByteArrayInputStream(("{\"by\": \"" + by + "\"}").getBytes(StandardCharsets.UTF_8));
        assertThat(Drain.read(body, Instant.EPOCH).by()).isEqualTo(expected);
    }

    @Test
    void sizeAndNestingHaveLimits() {
        assertThat(refusal("{\"command\": [\"" + "x".repeat(300_000) + "\"]}").code())
                .isEqualTo("body_too_large");
        assertThat(refusal("[".repeat(100_000)).detail()).contains("nests more than 16 deep");
        assertThat(refusal("{\"command\": [" + "\"x\",".repeat(2000) + "\"x\"]}")
                        .detail())
                .contains("at most 1024");
    }
}
