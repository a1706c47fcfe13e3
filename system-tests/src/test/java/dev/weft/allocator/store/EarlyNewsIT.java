package dev.weft.allocator.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.cli.embedded.EmbeddedPostgres;
import dev.weft.contracts.jobs.Estimate;
import java.nio.file.Path;
import java.util.List;
import org.flywaydb.core.Flyway;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

class EarlyNewsIT {
    private static final Estimate FIRST = new Estimate(4, 24, Estimate.Basis.TYPE_DEFAULT);
    private static final Estimate RENEWED = new Estimate(1, 2, Estimate.Basis.NAME_HISTORY);

    @Test
    void theLatestOfTheEstimatesThatOvertookASubmissionIsKept(@TempDir Path folder) throws Exception {
        try (var postgres = new EmbeddedPostgres(folder.resolve("postgres"))) {
            postgres.start();
            var database = new DriverManagerDataSource(postgres.url(), postgres.user(), postgres.password());
            Flyway.configure()
                    .dataSource(database)
                    .locations("classpath:db/platform", "classpath:db/allocator")
                    .load()
                    .migrate();
            var jdbc = new JdbcTemplate(database);
            var store = new PoolStore(null, jdbc, null);
            var first = new EarlyNews("a", false, FIRST, 0);

            store.keep(List.of(first, new EarlyNews("a", false, RENEWED, 2), first, new EarlyNews("a", true, null, 0)));

            assertThat(store.earlyNews(List.of("a"))).containsExactly(new EarlyNews("a", true, RENEWED, 2));
        }
    }
}
