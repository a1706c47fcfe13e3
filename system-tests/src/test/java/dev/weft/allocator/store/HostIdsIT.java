package dev.weft.allocator.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.stack.servers.EmbeddedPostgres;
import java.nio.file.Path;
import org.flywaydb.core.Flyway;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

class HostIdsIT {
    @Test
    void theUpgradeMakesEachHostsRankThePlaceByWhichStoredClaimsNameIt(@TempDir Path folder) throws Exception {
        try (var postgres = new EmbeddedPostgres(folder.resolve("postgres"))) {
            postgres.start();
            var database = new DriverManagerDataSource(postgres.url(), postgres.user(), postgres.password());
            var schema = Flyway.configure()
                    .dataSource(database)
                    .locations("classpath:db/platform", "classpath:db/allocator");
            schema.target("11").load().migrate();
            var jdbc = new JdbcTemplate(database);
            String insert = "insert into host values (?, ?, ?)";
            jdbc.update(insert, "one", "a", host("a", 10));
            jdbc.update(insert, "one", "b", host("b", 2));
            jdbc.update(insert, "one", "c", host("c", 9));
            jdbc.update(insert, "other", "d", host("d", 5));

            schema.target("latest").load().migrate();

            assertThat(jdbc.queryForList("select document from host order by name", String.class))
                    .containsExactly(host("a", 2), host("b", 0), host("c", 1), host("d", 0));
        }
    }

    /** A drain's reason is an admin's own text. */
    private static String host(String name, int rank) {
        return "{\"name\":\"%s\",\"upkeep\":{\"drain\":{\"reason\":\"\\u0000 \\\"rank\\\":7\"}},\"rank\":%d}"
                .formatted(name, rank);
    }
}
