package dev.weft.system;

import static dev.weft.system.Caller.json;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** Work that names no queue goes to its token's. */
@ExtendWith(SharedStack.class)
@Tag("slow")
class DefaultQueueIT {
    private final Caller admin;
    private final Caller member;

    @TempDir
    Path folder;

    DefaultQueueIT(LocalStack stack, Caller admin) throws Exception {
        this.admin = admin;
        admin.send("PUT", "/v1/queues/team", "{\"maxPriority\": 3}");
        Jvm create = stack.run("token", "create", "member", "--data", "data", "--default-queue", "team");
        assertThat(create.awaitExit()).isZero();
        member = new Caller(admin.url(), create.said().strip());
    }

    @AfterEach
    void deleteTheService() throws Exception {
        admin.send("DELETE", "/v1/services/teams", "");
    }

    @Test
    void jobsDryRunsAndServicesGoThereUnlessTheyNameAnother() throws Exception {
        Map<String, Object> service = Map.of("command", List.of("true"), "minReplicas", 0);

        assertThat(member.client().get(member.submit("true")).spec().queue()).isEqualTo("team");
        assertThat(member.client()
                        .get(member.submit("true", "queue", "default"))
                        .spec()
                        .queue())
                .isEqualTo("default");
        assertThat(member.post("/v1/jobs?dryRun=true", "{\"command\": [\"true\"], \"priority\": 4}")
                        .body())
                .contains("the queue team allows at most 3");
        assertThat(member.client().putService("teams", service).spec().queue()).isEqualTo("team");
        assertThat(admin.client().putService("teams", service).spec().queue())
                .as("an admin's edit leaves it there")
                .isEqualTo("team");
        assertThat(json(admin.post("/v1/jobs", "{\"command\": [\"true\"]}", "X-Weft-Default-Queue", "team"))
                        .path("queue")
                        .asString())
                .isEqualTo("default");
        assertThat(admin.get("/v1/tokens").body()).contains("\"defaultQueue\":\"team\"");
    }

    @Test
    void noCommandFillsInAQueueByItself() throws Exception {
        Files.writeString(folder.resolve("work.yaml"), """
                kind: service
                name: teams
                command: ["true"]
                minReplicas: 0
                ---
                command: ["true"]
                labels: {by: command}
                """);

        weft("apply", "-f", "work.yaml");
        assertThat(admin.client().service("teams").spec().queue()).isEqualTo("team");
        weft("service", "put", "teams", "--min-replicas", "0", "--", "false");
        assertThat(admin.client().service("teams").spec().queue()).isEqualTo("team");
        weft("submit", "--label", "by=command", "true");

        assertThat(json(admin.get("/v1/jobs?label=by=command")).path("items").findValuesAsString("queue"))
                .containsExactly("team", "team");
    }

    private void weft(String... command) throws IOException {
        Jvm weft = Jvm.start(
                LocalStack.JAR,
                folder,
                Map.of("WEFT_URL", member.url().toString(), "WEFT_TOKEN", member.token()),
                List.of(command));
        assertThat(weft.awaitExit()).as(weft::said).isZero();
    }
}
