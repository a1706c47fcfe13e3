package dev.weft.system;

import static dev.weft.system.Caller.json;
import static dev.weft.system.Caller.patiently;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.jobs.JobState;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** Services and guarantees that want the same 16 GPUs, on default settings. */
@ExtendWith(SharedStack.class)
@Tag("slow")
class OverbookingIT {
    private final LocalStack stack;
    private final Caller admin;

    OverbookingIT(LocalStack stack, Caller admin) {
        this.stack = stack;
        this.admin = admin;
    }

    @AfterEach
    void giveEverythingBack() throws Exception {
        admin.send("DELETE", "/v1/services/greedy", "");
        put("queues/booked", "{}");
        patiently()
                .until(() -> admin.client().grid().services().stream()
                        .noneMatch(service -> service.name().equals("greedy")));
    }

    private JsonNode put(String path, String body) throws Exception {
        var reply = admin.send("PUT", "/v1/" + path, body.replace('\'', '"'));
        assertThat(reply.statusCode()).as(reply.body()).isEqualTo(200);
        return json(reply);
    }

    private String weft(String... words) throws Exception {
        Jvm command = stack.run(
                Stream.concat(Stream.of(words), Stream.of("--data", "data")).toArray(String[]::new));
        assertThat(command.awaitExit()).as(command::said).isZero();
        return command.said();
    }

    @Test
    void aMistypedServiceIsToldThatItOverbooksAndFreezesNoJob() throws Exception {
        assertThat(put("services/greedy", "{'command': ['no-such-server'], 'maxReplicas': 100}")
                        .path("warning")
                        .asString())
                .contains("it has 16 GPUs", "may ask for 100", "the replicas of greedy give way");
        patiently()
                .until(() -> admin.client().service("greedy").reason().message().contains("its starts keep failing"));
        assertThat(admin.awaitEnd(admin.submit("true", "gpus", 16)).state()).isEqualTo(JobState.SUCCEEDED);
    }

    @Test
    void everyPutThatOverbooksSaysWhatGivesWay(@TempDir Path folder) throws Exception {
        String twelve = "'command': ['true'], 'minReplicas': 0, 'maxReplicas': 12";
        put("queues/booked", "{'guaranteedGpus': 12}");
        assertThat(put("services/greedy", "{'queue': 'booked', " + twelve + "}")
                        .path("warning")
                        .isString())
                .as("within its own guarantee")
                .isFalse();
        assertThat(put("queues/booked", "{'maxGpus': 8}").path("warning").asString())
                .contains("greedy will get no replica beyond the cap");
        assertThat(put("services/greedy", "{" + twelve + "}").path("warning").isString())
                .isFalse();

        String warning =
                put("queues/booked", "{'guaranteedGpus': 8}").path("warning").asString();
        assertThat(warning).contains("may ask for 20", "count on 8 of the 12");
        assertThat(put("pools/default", "{}").path("warning").asString()).isEqualTo(warning);
        assertThat(weft("queue", "put", "booked", "--weight", "2")).contains("Warning: " + warning);
        Path file = Files.writeString(folder.resolve("greedy.yaml"), "{kind: service, name: greedy, " + twelve + "}");
        assertThat(weft("apply", "-f", file.toString())).contains("Warning: " + warning);
        assertThat(weft("service", "put", "greedy", "-f", file.toString())).contains("Warning: " + warning);
    }

    @Test
    void aFiveMinuteJobBorrowsAnIdleGuarantee() throws Exception {
        assertThat(json(admin.get("/v1/queues/default")).path("reclaimWithin").asString())
                .isEqualTo("PT15M");
        put("queues/booked", "{'guaranteedGpus': 16}");
        patiently()
                .until(() -> json(admin.post("/v1/jobs?dryRun=true", "{\"command\": [\"true\"]}"))
                        .at("/reason/message")
                        .asString("")
                        .endsWith("a timeLimit of 14 min"));
        assertThat(admin.awaitEnd(admin.submit("true", "timeLimit", "PT5M")).state())
                .isEqualTo(JobState.SUCCEEDED);
    }
}
