package dev.weft.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weft.admission.retention.AdmissionRetention;
import dev.weft.allocator.store.AllocatorRetention;
import dev.weft.contracts.access.Role;
import dev.weft.contracts.access.TokenView;
import dev.weft.contracts.json.Json;
import dev.weft.forecast.ForecastRetention;
import dev.weft.gateway.GatewayRetention;
import dev.weft.platform.retention.Sweeper;
import dev.weft.stack.servers.EmbeddedPostgres;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import org.flywaydb.core.Flyway;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** Each service's sweeper on its real schema, as of a later day. */
class RetentionIT {
    private static EmbeddedPostgres postgres;

    @BeforeAll
    static void start(@TempDir Path folder) throws Exception {
        postgres = new EmbeddedPostgres(folder.resolve("postgres"));
        postgres.start();
    }

    @AfterAll
    static void stop() throws Exception {
        postgres.close();
    }

    @Test
    void anEndedJobGoesWithItsKeyAndHoldsAndTheLedgerStays() {
        JdbcTemplate jdbc = schema("admission");
        jdbc.execute("""
                insert into job (id, pool, queue, owner, submitted_at, spec, idempotency_key, state, revision, cancel_requested, estimate, attempts)
                select id, 'default', 'default', 'ann', now(), '{}', id, 'RUNNING', 1, false, '{}', '[]'
                from unnest(array['ended', 'running', 'member']) as id;
                update job set state = 'FAILED' where id = 'ended';
                update job set state = 'SUCCEEDED', array_id = 'running' where id = 'member';
                insert into hold select id || '/1', pool, queue, owner, 'spot', 1, now(), now() from job where array_id is null;
                insert into used values ('day', now(), 'default', 'default', 'ann', 'spot', 7200, 1)""");
        Sweeper sweeper = new AdmissionRetention().sweeper(jdbc, Duration.ofDays(90));

        sweeper.sweep(inDays(89));
        assertThat(jdbc.queryForList("select id from hold", String.class)).hasSize(2);
        sweeper.sweep(inDays(91));

        assertThat(jdbc.queryForList("select idempotency_key from job", String.class))
                .containsExactlyInAnyOrder("running", "member");
        assertThat(jdbc.queryForList("select id from hold", String.class)).containsExactly("running/1");
        assertThat(jdbc.queryForList("select gpu_seconds from used", Integer.class))
                .containsExactly(7200);
        assertThatThrownBy(() -> new AdmissionRetention().sweeper(jdbc, Duration.ZERO))
                .hasMessageContaining("job-retention");
    }

    @Test
    void theAllocatorKnowsEndedJobsForLongerThanTheTopicsKeepThemAndForgetsInBatches() {
        JdbcTemplate jdbc = schema("allocator");
        jdbc.execute("""
                insert into job (id, pool) select 'ended-' || n, 'default' from generate_series(1, 1500) as n;
                insert into job values ('queued', 'default', '{}', '{}');
                insert into early_news values ('never-came', true)""");
        Sweeper sweeper = new AllocatorRetention().sweeper(jdbc);

        assertThat(sweeper.sweep(inDays(59))).isFalse();
        assertThat(jdbc.queryForList("select job_id from early_news")).hasSize(1);
        assertThat(sweeper.sweep(inDays(61))).isTrue();
        assertThat(jdbc.queryForList("select id from job")).hasSize(501);
        assertThat(sweeper.sweep(inDays(61))).isFalse();

        assertThat(jdbc.queryForList("select id from job", String.class)).containsExactly("queued");
        assertThat(jdbc.queryForList("select job_id from early_news")).isEmpty();
    }

    @Test
    void theForecastServiceForgetsJobsThatNeverEndedAndTrafficOfNoService() {
        JdbcTemplate jdbc = schema("forecast");
        jdbc.execute("""
                insert into job (id, ended_at) values ('ended', now()), ('unended', null);
                insert into traffic values ('deleted', now(), 1, null, 600, 0, 600)""");
        Sweeper sweeper = new ForecastRetention().sweeper(jdbc);

        sweeper.sweep(inDays(61));
        assertThat(jdbc.queryForList("select id from job", String.class)).containsExactly("unended");
        assertThat(jdbc.queryForList("select service from traffic")).isEmpty();
        sweeper.sweep(inDays(366));
        assertThat(jdbc.queryForList("select id from job")).isEmpty();
    }

    @Test
    void theGatewayForgetsOldAuditRecordsAndTokensThatExpiredLongAgo() {
        JdbcTemplate jdbc = schema("gateway");
        jdbc.execute("insert into audit (at, actor, document) values (now(), 'ann', '{}')");
        for (Instant end : Arrays.asList(Instant.now(), null)) {
            var token = new TokenView(
                    end == null ? "lasting" : "expired",
                    "ann",
                    Role.USER,
                    null,
                    List.of(),
                    null,
                    Instant.now(),
                    end,
                    null);
            jdbc.update(
                    "insert into token (id, hash, document) values (?, ?, ?)",
                    token.id(),
                    token.id(),
                    Json.write(token));
        }
        Sweeper sweeper = new GatewayRetention().sweeper(jdbc, Duration.ofDays(365));

        sweeper.sweep(inDays(29));
        assertThat(jdbc.queryForList("select id from token")).hasSize(2);
        sweeper.sweep(inDays(364));
        assertThat(jdbc.queryForList("select id from token", String.class)).containsExactly("lasting");
        assertThat(jdbc.queryForList("select id from audit")).hasSize(1);
        sweeper.sweep(inDays(366));
        assertThat(jdbc.queryForList("select id from audit")).isEmpty();
        assertThatThrownBy(() -> new GatewayRetention().sweeper(jdbc, Duration.ofMillis(365)))
                .hasMessageContaining("audit-retention");
    }

    private static Instant inDays(int days) {
        return Instant.now().plus(Duration.ofDays(days));
    }

    private static JdbcTemplate schema(String name) {
        var database = new DriverManagerDataSource(
                postgres.url() + "?currentSchema=" + name, postgres.user(), postgres.password());
        Flyway.configure()
                .dataSource(database)
                .schemas(name)
                .locations("classpath:db/platform", "classpath:db/" + name)
                .load()
                .migrate();
        return new JdbcTemplate(database);
    }
}
