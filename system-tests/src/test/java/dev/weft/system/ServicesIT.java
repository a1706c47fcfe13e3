package dev.weft.system;

import static dev.weft.system.Caller.json;
import static dev.weft.system.Caller.patiently;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.cli.demo.GreetingServer;
import dev.weft.client.command.WeftClient;
import dev.weft.contracts.jobs.Attempt;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.contracts.services.ReplicaView;
import dev.weft.contracts.services.Rollout;
import dev.weft.contracts.services.ServiceSpec;
import dev.weft.contracts.services.ServiceView;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** Real requests through the proxy to real replicas, while the service grows, changes and shrinks. */
@ExtendWith(SharedStack.class)
class ServicesIT {
    private static final String GREETER = "/v1/services/greeter";

    private static final String SAVES_WHEN_ASKED = """
        cat "$WEFT_CHECKPOINT_DIR/state" 2>/dev/null && exit
        while sleep 0.1; do
          if [ -e "$WEFT_CHECKPOINT_REQUEST" ]; then echo resumed > "$WEFT_CHECKPOINT_DIR/state"; rm "$WEFT_CHECKPOINT_REQUEST"; fi
        done""";

    private final Caller admin;
    private final WeftClient api;
    private final LocalStack stack;

    ServicesIT(Caller admin, LocalStack stack) {
        this.admin = admin;
        this.stack = stack;
        api = admin.client();
    }

    @AfterEach
    void deleteTheService() throws Exception {
        admin.send("DELETE", GREETER, "");
        admin.send("DELETE", "/v1/services/lender", "");
        patiently().until(() -> api.grid().services().isEmpty());
    }

    @Test
    void noRequestFailsWhileASpotJobMakesRoomAndUpdatesSucceedAndFail() throws Exception {
        put(GreetingServer.command("127.0.0.1", "v1"), 2);
        await(greeter -> greeter.readyReplicas() == 1);
        List<String> spot = Stream.of(8, 4)
                .map(gpus -> admin.submit(
                        SAVES_WHEN_ASKED, "gpus", gpus, "class", "spot", "checkpoint", Map.of("mode", "cooperative")))
                .toList();
        spot.forEach(admin::awaitRunning);

        Set<String> replies = ConcurrentHashMap.newKeySet();
        var calling = new AtomicBoolean(true);
        CompletableFuture<Void> traffic = CompletableFuture.runAsync(
                () -> {
                    while (calling.get()) {
                        replies.add(api.callService("greeter", "/"));
                    }
                },
                task -> new Thread(task).start());
        try {
            patiently().until(() -> replies.size() == 2 || traffic.isDone());
            assertThat(patiently()
                            .until(() -> api.get(spot.get(1)).attempts().get(0).outcome(), Objects::nonNull))
                    .isEqualTo(Outcome.PREEMPTED);

            put(GreetingServer.command("127.0.0.1", "v2"), 2);
            List<String> updated = await(greeter -> rollout(greeter) == Rollout.State.COMPLETE).replicas().stream()
                    .map(ReplicaView::id)
                    .toList();
            assertThat(updated).containsExactly("greeter.2-3", "greeter.2-4");

            put(List.of("sh", "-c", "echo no such model; exit 7"), 2);
            assertThat(await(greeter -> rollout(greeter) == Rollout.State.FAILED)
                            .rollout()
                            .reason()
                            .message())
                    .contains("greeter.3-5: exited with code 7");
            patiently().until(() -> admin.get(GREETER + "/logs").body().contains("[greeter.3-5] no such model\n"));

            assertThat(stack.run("service", "rollback", "--data", "data", "greeter")
                            .awaitExit())
                    .isZero();
            assertThat(await(greeter -> rollout(greeter) == Rollout.State.COMPLETE)
                            .replicas())
                    .extracting(ReplicaView::id)
                    .isEqualTo(updated);

            put(GreetingServer.command("127.0.0.1", "v2"), 1);
            await(greeter -> greeter.replicas().size() == 1);
        } finally {
            calling.set(false);
        }

        // A request that had failed would have ended the traffic with its exception.
        traffic.join();
        assertThat(replies)
                .contains("v1 from greeter.1-1\n", "v1 from greeter.1-2\n", "v2 from greeter.2-3\n")
                .allMatch(reply -> reply.matches("v(\\d) from greeter\\.\\1-\\d\n"));
        assertThat(admin.awaitEnd(spot.get(1)).attempts())
                .extracting(Attempt::outcome)
                .endsWith(Outcome.SUCCEEDED);
        assertThat(api.logs(spot.get(1))).isEqualTo("resumed\n");
        assertThat(api.list()).noneMatch(job -> job.id().startsWith("greeter."));
        spot.forEach(api::cancel);
    }

    @Test
    void aServiceKeepsItsStrictThroughAPutThatOmitsIt(@TempDir Path folder) throws Exception {
        String document = "kind: service\nname: lender\ncommand: [serve]\nminReplicas: 0\n";
        assertThat(apply(folder, document).strict()).isFalse();
        assertThat(apply(folder, document + "strict: true").strict()).isTrue();

        ServiceSpec kept = apply(folder, document + "shortfallBudget: 0.5");
        assertThat(kept.strict()).isTrue();
        assertThat(kept.shortfallBudget()).isEqualTo(0.5);

        assertThat(apply(folder, document + "strict: false").effectiveShortfallBudget())
                .isEqualTo(0.1);
        Jvm show = stack.run("service", "show", "--data", "data", "lender");
        assertThat(show.awaitExit()).isZero();
        assertThat(show.said()).contains("may leave 0.1% of its demand unmet");
    }

    private ServiceSpec apply(Path folder, String document) throws Exception {
        Path file = Files.writeString(folder.resolve("service.yaml"), document);
        Jvm command = stack.run("apply", "--data", "data", "-f", file.toString());
        assertThat(command.awaitExit()).as(command.said()).isZero();
        return api.service("lender").spec();
    }

    @Test
    void aContainerServesWithItsSecret(Podman podman) throws Exception {
        admin.send("PUT", "/v1/secrets/greeter-key", "{\"value\": \"open-sesame\"}");
        assertThat(stack.run(
                                "service",
                                "put",
                                "--data",
                                "data",
                                "boxed",
                                "--image",
                                Podman.IMAGE,
                                "--secret-env",
                                "KEY=greeter-key",
                                "--",
                                "sh",
                                "-c",
                                "echo $KEY > /weft/scratch/key; exec busybox httpd -f -h /weft/scratch -p 127.0.0.1:$0",
                                "$WEFT_PORT")
                        .awaitExit())
                .isZero();
        String boxed = "/v1/services/boxed";
        try {
            patiently().until(() -> api.service("boxed").readyReplicas() == 1);
            assertThat(api.callService("boxed", "/key")).isEqualTo("open-sesame\n");
            assertThat(json(admin.post(boxed + "/rollback", "")).path("code").asString())
                    .isEqualTo("nothing_to_roll_back");
            assertThat(json(admin.send("PUT", boxed, "{\"command\": [\"true\"], \"gpusPerReplica\": 9}"))
                            .path("code")
                            .asString())
                    .isEqualTo("too_many_gpus");
        } finally {
            admin.send("DELETE", boxed, "");
            admin.send("DELETE", "/v1/secrets/greeter-key", "");
        }
        assertThat(admin.get(boxed).statusCode()).isEqualTo(404);
    }

    /** One caller's requests are more than a replica can take, so the service grows to {@code most}. */
    private void put(List<String> command, int most) {
        api.putService(
                "greeter",
                Map.of(
                        "command",
                        command,
                        "gpusPerReplica",
                        4,
                        "maxReplicas",
                        most,
                        "requestsPerSecondPerReplica",
                        0.2));
    }

    private ServiceView await(Predicate<ServiceView> condition) {
        return patiently().until(() -> api.service("greeter"), condition);
    }

    private static Rollout.State rollout(ServiceView service) {
        return service.rollout() == null ? null : service.rollout().state();
    }
}
