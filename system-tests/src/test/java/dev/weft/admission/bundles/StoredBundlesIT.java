package dev.weft.admission.bundles;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.weft.admission.retention.AdmissionRetention;
import dev.weft.contracts.access.Sha256;
import dev.weft.contracts.files.StoredBundle;
import dev.weft.stack.servers.EmbeddedPostgres;
import dev.weft.system.Schemas;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.util.unit.DataSize;

/** What is kept of bundles, and for how long, on admission's real schema. */
class StoredBundlesIT {

    private static final int QUARTER_GIB = 256 << 20;

    private static EmbeddedPostgres postgres;
    private static JdbcTemplate jdbc;
    private static StoredBundles bundles;

    @BeforeAll
    static void start(@TempDir Path folder) throws Exception {
        postgres = new EmbeddedPostgres(folder.resolve("postgres"));
        postgres.start();
        var database = Schemas.migrated(postgres, "admission");
        jdbc = new JdbcTemplate(database);
        bundles = new StoredBundles(jdbc, DataSize.ofGigabytes(16));
    }

    @AfterAll
    static void stop() throws Exception {
        postgres.close();
    }

    @BeforeEach
    void empty() {
        jdbc.execute("delete from bundle; delete from job; delete from service");
    }

    @Test
    void anUploadResumesAndARepeatedPieceIsStoredOnce() {
        byte[] archive = new byte[100_000];
        new Random(1).nextBytes(archive);
        String id = Sha256.hex(archive);
        var unused = bundles.begin("ann", id, archive.length);
        unused = bundles.append("ann", id, 0, Arrays.copyOf(archive, 65_536));
        unused = bundles.append("ann", id, 0, Arrays.copyOf(archive, 65_536));

        assertThatThrownBy(() -> bundles.size("ann", id)).hasMessageContaining("has no bundle");
        assertThat(bundles.begin("ann", id, archive.length).received()).isEqualTo(65_536);
        unused = bundles.append("ann", id, 65_536, Arrays.copyOfRange(archive, 65_536, archive.length));
        assertThat(bundles.read("ann", id, 0)).isEqualTo(archive);
    }

    @Test
    void aBundleGoesAfterThirtyDaysUnlessItsOwnersWorkNeedsIt() {
        for (String id : List.of("queued", "ended", "bobs", "served", "previous", "unused")) {
            var unused = bundles.begin("ann", id, 1);
        }
        jdbc.execute("update bundle set received = size");
        var unfinished = bundles.begin("ann", "unfinished", 1);
        addJob("ann", "queued", "QUEUED");
        addJob("ann", "ended", "FAILED");
        addJob("bob", "bobs", "QUEUED");
        jdbc.update(
                "insert into service (name, revision, definition) values ('s', 1, ?)",
                "{\"current\":{\"user\":\"ann\",\"spec\":{\"bundle\":\"served\"}},\"previous\":{\"bundle\":\"previous\"}}");
        var sweeper = new AdmissionRetention().sweeper(jdbc, Duration.ofDays(90));

        sweeper.sweep(Instant.now().plus(Duration.ofHours(23)));
        assertThat(ids()).contains(unfinished.id());
        sweeper.sweep(Instant.now().plus(Duration.ofHours(25)));
        assertThat(ids()).doesNotContain(unfinished.id());
        sweeper.sweep(Instant.now().plus(Duration.ofDays(29)));
        assertThat(ids()).hasSize(6);
        sweeper.sweep(Instant.now().plus(Duration.ofDays(31)));
        assertThat(ids()).containsExactlyInAnyOrder("queued", "served", "previous");
    }

    @Test
    void aBundleIsKeptWhileAServicesPutWaitsForItsJobs() {
        var unused = bundles.begin("ann", "waiting", 1);
        jdbc.execute("update bundle set received = size");
        jdbc.update(
                "insert into service (name, revision, waits_for, held) values ('s', 0, '{job-1}', ?)",
                "{\"next\":{\"user\":\"ann\",\"spec\":{\"bundle\":\"waiting\"}}}");
        var sweeper = new AdmissionRetention().sweeper(jdbc, Duration.ofDays(90));

        sweeper.sweep(Instant.now().plus(Duration.ofDays(31)));
        assertThat(ids()).containsExactly("waiting");

        jdbc.execute("update service set waits_for = null");
        sweeper.sweep(Instant.now().plus(Duration.ofDays(31)));
        assertThat(ids()).isEmpty();
    }

    @Test
    void aUserAtTheLimitLosesTheOldestUnusedBundleOrIsRefused() {
        for (int number = 0; number < 16; number++) {
            var unused = bundles.begin("ann", "b" + number, QUARTER_GIB);
        }
        addJob("ann", "b0", "RUNNING");

        assertThatThrownBy(() -> bundles.begin("ann", "new", 1)).hasMessageContaining("may store 4G");
        assertThat(bundles.begin("bob", "bobs", QUARTER_GIB).received()).isZero();
        jdbc.execute("update bundle set used_at = used_at - interval '1 hour'");
        assertThat(bundles.begin("ann", "new", 1).received()).isZero();
        assertThat(ids()).contains("b0", "b2", "bobs").doesNotContain("b1");
    }

    @Test
    void aFullStackLosesAnyonesOldestUnusedBundleOrRefuses() {
        var small = new StoredBundles(jdbc, DataSize.ofGigabytes(1));
        for (String user : List.of("ann", "bob", "cy", "di")) {
            var unused = small.begin(user, user, QUARTER_GIB);
        }
        addJob("ann", "ann", "RUNNING");

        assertThatThrownBy(() -> small.begin("eve", "eve", 1)).hasMessageContaining("all users together may store 1G");
        jdbc.execute("update bundle set used_at = used_at - interval '1 hour'");
        assertThat(small.begin("eve", "eve", 1).received()).isZero();
        assertThat(ids()).containsExactlyInAnyOrder("ann", "cy", "di", "eve");
    }

    @Test
    void oneUserCannotFillASmallStore() {
        var small = new StoredBundles(jdbc, DataSize.ofGigabytes(2));
        var unused = small.begin("ann", "first", QUARTER_GIB);
        unused = small.begin("ann", "second", QUARTER_GIB);

        assertThatThrownBy(() -> small.begin("ann", "third", 1))
                .hasMessageContainingAll("ann may store 512M", "weft bundle delete");
        small.delete("ann", "first");
        assertThat(small.begin("ann", "third", 1).received()).isZero();
    }

    @Test
    void aUserListsAndDeletesOnlyTheirOwnAndNoneThatIsNeeded() {
        for (String id : List.of("ended", "queued", "unused")) {
            var unused = bundles.begin("ann", id, 1);
        }
        var bobs = bundles.begin("bob", "bobs", 1);
        addJob("ann", "queued", "QUEUED");
        addJob("ann", "ended", "FAILED");

        var page = bundles.list("ann", "", 2);
        assertThat(page.items())
                .extracting(StoredBundle::id, StoredBundle::needed)
                .containsExactly(tuple("ended", false), tuple("queued", true));
        assertThat(bundles.list("ann", page.next(), 2).items())
                .extracting(StoredBundle::id)
                .containsExactly("unused");
        assertThatThrownBy(() -> bundles.delete("ann", "queued")).hasMessageContaining("needs the bundle");
        assertThatThrownBy(() -> bundles.delete("ann", bobs.id())).hasMessageContaining("has no bundle");
        bundles.delete("ann", "ended");
        assertThat(ids()).containsExactlyInAnyOrder("queued", "unused", "bobs");
    }

    private static void addJob(String owner, String bundle, String state) {
        jdbc.update("""
                insert into job (id, pool, queue, owner, submitted_at, spec, state, revision, cancel_requested, estimate, attempts)
                values (?, 'default', 'default', ?, now(), ?, ?, 1, false, '{}', '[]')""", bundle, owner, "{\"bundle\":\"" + bundle + "\"}", state);
    }

    private static List<String> ids() {
        return jdbc.queryForList("select id from bundle", String.class);
    }
}
