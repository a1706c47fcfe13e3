package dev.weft.contracts.json;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weft.contracts.bus.JobSubmitted;
import dev.weft.contracts.bus.Message;
import dev.weft.contracts.jobs.Estimate;
import dev.weft.contracts.jobs.GpuRequest;
import dev.weft.contracts.jobs.JobSpec;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.JobView;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class JsonTest {
    /** Topics keep records in this form, so every later version has to read it. */
    private static final String SUBMISSION = """
            {"kind":"job_submitted","pool":"default","jobId":"job-1","user":"admin","runAs":null,
             "submittedAt":"2026-01-02T03:04:05Z",
             "spec":{"name":"sft","type":"batch_inference","queue":"default","labels":{},"image":null,
                     "imagePullSecret":null,"secretEnv":{},"mounts":[],"checkpoint":null,"isolation":"shared","retries":0,
                     "command":["true"],"workdir":null,"bundle":null,"ports":[],"gpuFraction":null,"cpus":null,"memory":null,
                     "finishBy":null,"idleTimeout":null,"noOutputTimeout":null,"notBefore":null,"queues":[],"evictable":true,
                     "env":{"A":"b"},"gpus":{"min":2,"max":8},"gpuIds":"uuid","priority":5,"class":"on_demand",
                     "gpuHours":12.0,"timeLimit":"PT6H","features":{"method":"sft"}}}""";

    private static JobSpec spec() {
        return ((JobSubmitted) Json.read(SUBMISSION, Message.class)).spec();
    }

    @Test
    void aMessageIsWrittenAsItWasRead() {
        String written = Json.write(Json.read(SUBMISSION, Message.class));
        assertThat(Json.MAPPER.readTree(written)).isEqualTo(Json.MAPPER.readTree(SUBMISSION));
    }

    @Test
    void anExactCountIsAPlainNumber() {
        assertThat(Json.write(GpuRequest.exactly(4))).isEqualTo("4");
        assertThat(Json.read("4", GpuRequest.class)).isEqualTo(GpuRequest.exactly(4));
    }

    @Test
    void aJobReadsBackWithItsSpecAtTheTopLevel() {
        var job = new JobView(
                "job-1",
                spec(),
                List.of("job-0"),
                List.of("job-00"),
                null,
                "admin",
                "default",
                Instant.EPOCH,
                JobState.QUEUED,
                null,
                null,
                null,
                null,
                null,
                Estimate.fallback(spec()),
                List.of());
        JsonNode json = Json.MAPPER.readTree(Json.write(job));
        assertThat(json.get("class").asString()).isEqualTo("on_demand");
        assertThat(json.at("/estimate/basis").asString()).isEqualTo("owner");
        assertThat(Json.read(json.toString(), JobView.class)).isEqualTo(job);
    }

    @Test
    void aMessageThatLacksAFieldIsUnreadable() {
        assertThatThrownBy(() -> Json.read("{\"kind\":\"job_cancelled\",\"pool\":\"default\"}", Message.class))
                .hasMessageContaining("jobId");
    }
}
