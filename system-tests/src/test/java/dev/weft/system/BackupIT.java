package dev.weft.system;

import static dev.weft.system.Caller.json;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.access.Sha256;
import dev.weft.contracts.bus.Message;
import dev.weft.contracts.bus.PoolRules;
import dev.weft.contracts.jobs.Attempt;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.JobView;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.contracts.json.Json;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.JsonNode;

/** Opens what each release stored, and then backs up and restores the last of those stacks while it works. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
@Tag("slow")
class BackupIT {
    @AutoClose
    private static final WebhookReceiver RECEIVER = new WebhookReceiver();

    @TempDir
    static Path folder;

    private static LocalStack stack;

    static List<Fixture> fixtures() throws IOException {
        try (Stream<Path> folders = Files.list(Fixture.ALL)) {
            return folders.sorted().map(Fixture::new).toList();
        }
    }

    @AfterAll
    static void stop() throws Exception {
        if (stack != null) {
            stack.close();
        }
    }

    @ParameterizedTest
    @MethodSource("fixtures")
    @Order(1)
    void everyStoredRecordIsReadWithAllItsFields(Fixture fixture) throws IOException {
        assertThat(fixture.records())
                .isNotEmpty()
                .allSatisfy(stored -> assertHolds(
                        Json.MAPPER.readTree(Json.write(Json.MAPPER.treeToValue(stored, Message.class))),
                        stored,
                        stored.get("kind").asString()));
    }

    @ParameterizedTest
    @MethodSource("fixtures")
    @Order(2)
    void aStackStartsFromWhatAReleaseStored(Fixture fixture) throws Exception {
        stop();
        stack = newStack();
        succeed(stack.weft("restore", fixture.backup().toString()));
        // New times, so that the logs are not past their retention.
        Fixture.tar(
                "-xzf",
                fixture.executor().toString(),
                "--touch",
                "--no-same-owner",
                "-C",
                stack.folder().resolve("data").toString());
        Caller admin = stack.up();
        succeed(stack.weft("confirm-restore"));
        Fixture.Facts facts = Json.read(Files.readString(fixture.facts()), Fixture.Facts.class);
        var user = new Caller(admin.url(), facts.token());

        for (String path : facts.replies().keySet()) {
            assertHolds(json(admin.get(path)), facts.replies().get(path), path);
        }
        assertThat(facts.unended())
                .allSatisfy(id -> assertThat(user.awaitEnd(id).state()).isEqualTo(JobState.SUCCEEDED));
        assertThat(user.awaitEnd(facts.running()).attempts())
                .extracting(Attempt::outcome)
                .containsExactly(Outcome.LOST);
        assertThat(user.client().logs(facts.logged())).isEqualTo("hello\n");
        assertThat(admin.client().service("chat").spec().shortfallBudget()).isEqualTo(0.1);
        assertThat(admin.client().service("chat").spec().strict()).isTrue();
        assertThat(json(admin.get("/v1/usage")).get("items")).isNotEmpty();
        assertSecretOpens(user);
        assertAllocatorHasTodaysRules();
        assertThat(Files.readString(stack.folder().resolve("data/logs/weft.log")))
                .doesNotContain("is a dead letter", "goes back to its last commit");
    }

    @Test
    @Order(3)
    void aLiveStackComesBackWithWhatWasOnItsWayAndRunsNothingAgain() throws Exception {
        Path starts = folder.resolve("starts");
        Path file = folder.resolve("live.zip");
        String note = "echo $WEFT_JOB_ID >> '" + starts + "'; ";
        Map<String, Object> keyed = Map.of("command", List.of("sh", "-c", note));
        Caller before = stack.admin();
        JobView ended = before.awaitEnd(before.client().submit(keyed, "once").id());
        String running = before.submit(note + "sleep 600");
        before.awaitRunning(running);
        byte[] weights = new byte[100_000];
        new Random(1).nextBytes(weights);
        Path code = Files.createDirectory(folder.resolve("code"));
        Files.write(code.resolve("weights"), weights);
        String bundle = stack.weft("upload", code.toString()).awaitOutput("[0-9a-f]{64}");
        RECEIVER.answer(request -> 503);
        before.client().putQueue("hooked", Map.of("webhook", RECEIVER.url()));
        String signing = Caller.json(before.get("/v1/queues/hooked/webhook-secret"))
                .path("secret")
                .asString();
        before.submit("true", "queue", "hooked", "after", List.of(running));
        String undelivered = Caller.patiently()
                .until(RECEIVER::requests, all -> !all.isEmpty())
                .get(0)
                .id();
        List<String> onTheirWay;
        try (var backstage = new Backstage(stack)) {
            onTheirWay = backstage.strand(() -> before.submit(note));
            succeed(stack.weft("backup", file.toString()));
        }
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file)))
                .isEqualTo("rw-------");
        assertRefused(stack.weft("restore", file.toString()), "already running");
        onTheirWay.forEach(before::awaitEnd);
        assertThat(before.client().get(running).state()).isEqualTo(JobState.RUNNING);
        succeed(stack.weft("down"));
        Files.delete(starts);
        RECEIVER.answer(request -> 204);
        Path newer = folder.resolve("newer.zip");
        succeed(stack.weft("backup", newer.toString()));
        addMigration(newer);

        // As on another machine, the old folder is gone.
        Files.move(stack.folder().resolve("data"), stack.folder().resolve("gone"));
        stack = newStack();
        assertRefused(stack.weft("restore", newer.toString()), "a newer Weft wrote it");
        succeed(stack.weft("restore", file.toString()));
        Caller after = stack.up();

        assertThat(after.token()).isNotEqualTo(before.token());
        assertThat(after.client().submit(keyed, "once").attempts()).isEqualTo(ended.attempts());
        assertThat(after.awaitEnd(running).attempts())
                .extracting(Attempt::outcome)
                .containsExactly(Outcome.LOST);
        succeed(stack.weft("confirm-restore"));
        onTheirWay.forEach(after::awaitEnd);
        assertThat(after.client().logs(ended.id())).contains("has no record of this attempt");
        assertSecretOpens(after);
        assertThat(RECEIVER.awaitTaken(2))
                .allMatch(request -> request.isSignedBy(signing))
                .map(WebhookReceiver.Request::id)
                .startsWith(undelivered);
        after.client().putQueue("hooked", Map.of());
        assertThat(after.client()
                        .logs(after.awaitEnd(after.submit("sha256sum weights", "bundle", bundle))
                                .id()))
                .startsWith(Sha256.hex(weights));
        assertThat(Files.readAllLines(starts)).containsExactlyInAnyOrderElementsOf(onTheirWay);
    }

    private static void addMigration(Path backup) throws IOException {
        try (FileSystem zip = FileSystems.newFileSystem(backup)) {
            Path manifest = zip.getPath("weft-backup.json");
            Files.writeString(
                    manifest,
                    Files.readString(manifest)
                            .replaceFirst("],\"tables\"", ",{\"version\":\"9999\",\"checksum\":0}$0"));
        }
    }

    /** Stored rules lack what later releases added to them, and a put of a queue sends all that there is today. */
    private static void assertAllocatorHasTodaysRules() throws Exception {
        try (var backstage = new Backstage(stack)) {
            Supplier<PoolRules> stored = () -> (PoolRules) Json.read(
                    requireNonNull(backstage.jdbc.queryForObject(
                            "select rules from allocator.pool where name = 'default'", String.class)),
                    Message.class);
            PoolRules upgraded = Caller.patiently()
                    .until(
                            stored::get,
                            rules -> rules.queues().stream().allMatch(share -> share.maxPriority() != null));
            stack.admin().client().putQueue("later", Map.of());
            PoolRules afterPut = Caller.patiently().until(stored::get, rules -> rules.revision() > upgraded.revision());
            assertThat(afterPut.queues()).hasSizeGreaterThan(2).containsAll(upgraded.queues());
            assertThat(upgraded)
                    .usingRecursiveComparison()
                    .ignoringFields("revision", "queues")
                    .isEqualTo(afterPut);
        }
    }

    private static void assertSecretOpens(Caller user) {
        String id = user.submit("[ \"$PHRASE\" = '" + Fixture.SECRET + "' ]", "secretEnv", Map.of("PHRASE", "phrase"));
        assertThat(user.awaitEnd(id).state()).isEqualTo(JobState.SUCCEEDED);
    }

    /** Fields may have been added since. */
    private static void assertHolds(JsonNode now, JsonNode stored, String at) {
        if (stored.isObject()) {
            stored.forEachEntry((name, value) -> assertHolds(now.path(name), value, at + "." + name));
        } else if (stored.isArray() && stored.path(0).isObject()) {
            assertThat(now.size()).as(at).isEqualTo(stored.size());
            IntStream.range(0, stored.size())
                    .forEach(index -> assertHolds(now.get(index), stored.get(index), at + "." + index));
        } else if (stored.isArray()) {
            // Some are sets, which are written in any order.
            assertThat(now).as(at).containsExactlyInAnyOrderElementsOf(stored);
        } else {
            assertThat(now.toString()).as(at).isEqualTo(stored.toString());
        }
    }

    private static LocalStack newStack() throws IOException {
        return new LocalStack(Files.createTempDirectory(folder, "stack"), Optional.empty());
    }

    private static void succeed(Jvm command) {
        assertThat(command.awaitExit()).as(command.said()).isZero();
    }

    private static void assertRefused(Jvm command, String cause) {
        assertThat(command.awaitExit()).as(command.said()).isEqualTo(2);
        assertThat(command.said()).hasLineCount(1).contains(cause);
    }
}
