package dev.weft.system;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.stack.servers.EmbeddedPostgres;
import java.nio.file.Path;
import org.flywaydb.core.Flyway;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** What becomes of the secrets and tokens that release 0.1.0 stored. */
class AccessUpgradeIT {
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
    void storedWorkIsBoundToTheOwnersOfItsSecretsWhichStayShared() {
        JdbcTemplate jdbc = upgraded("admission", "8", """
                insert into secret values ('hf', 'default', 'ann', now(), ''), ('registry', 'default', 'bob', now(), ''),
                    ('earlier', 'default', 'ann', now(), ''), ('unused', 'default', 'ann', now(), '');
                insert into job (id, pool, queue, owner, submitted_at, spec, state, revision, cancel_requested, estimate, attempts)
                select id, 'default', 'default', 'cat', now(), '{"secretEnv": {"A": "hf", "B": "hf"}, "imagePullSecret": "registry"}',
                    'QUEUED', 1, false, '{}', '[]'
                from unnest(array['job', 'array', 'array_0', 'ended']) as id;
                update job set array_id = 'array' where id = 'array_0';
                update job set state = 'FAILED' where id = 'ended';
                insert into service values ('chat', 3, 'default', '{"previous": {"secretEnv": {"A": "hf"}}}', null);
                insert into replica (id, service, spec_revision, revision, status)
                values ('chat.1-1', 'chat', 1, 1, '{"secrets": ["earlier"]}')""");

        assertThat(jdbc.queryForList("select concat_ws(' ', job_id, name, owner) from job_secret", String.class))
                .containsExactlyInAnyOrder("job hf ann", "job registry bob", "array hf ann", "array registry bob");
        assertThat(jdbc.queryForList("select concat_ws(' ', service, name, owner) from service_secret", String.class))
                .containsExactlyInAnyOrder("chat hf ann", "chat earlier ann");
        assertThat(jdbc.queryForList("select queue from secret", String.class)).containsOnly("default");
    }

    @Test
    void signInLinksAndUsersNamedAdminEndAndOtherTokensDoNot() {
        JdbcTemplate jdbc = upgraded("gateway", "9", """
                insert into token (id, hash, document)
                select id, id, json_build_object('user', name, 'role', role, 'uid', null,
                    'createdAt', '2026-03-25T09:00:00.123Z', 'expiresAt', expiry)::text
                from (values ('link', 'admin', 'admin', '2026-04-01T09:00:00.123Z'), ('namesake', 'admin', 'user', null),
                    ('lasting', 'admin', 'admin', null), ('month', 'admin', 'admin', '2026-04-24T09:00:00.123Z'),
                    ('eves', 'eve', 'admin', '2026-04-01T09:00:00.123Z')) as made (id, name, role, expiry)""");

        assertThat(jdbc.queryForList("select id from token where revoked", String.class))
                .containsExactlyInAnyOrder("link", "namesake");
    }

    private static JdbcTemplate upgraded(String schema, String released, String rows) {
        var database = new DriverManagerDataSource(
                postgres.url() + "?currentSchema=" + schema, postgres.user(), postgres.password());
        var flyway = Flyway.configure()
                .dataSource(database)
                .schemas(schema)
                .locations("classpath:db/platform", "classpath:db/" + schema);
        flyway.target(released).load().migrate();
        var jdbc = new JdbcTemplate(database);
        jdbc.execute(rows);
        flyway.target("latest").load().migrate();
        return jdbc;
    }
}
