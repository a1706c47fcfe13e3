package dev.weft.allocator.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.allocator.pool.jobs.JobForecast;
import dev.weft.contracts.bus.JobEstimated;
import dev.weft.contracts.jobs.Estimate;
import dev.weft.stack.servers.EmbeddedPostgres;
import dev.weft.system.Schemas;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.jdbc.core.JdbcTemplate;

class EarlyMessagesIT {
    private static final Estimate FIRST = new Estimate(4, 24, Estimate.Basis.TYPE_DEFAULT);
    private static final Estimate RENEWED = new Estimate(1, 2, Estimate.Basis.NAME_HISTORY);

    @Test
    void theLatestOfTheEstimatesThatOvertookASubmissionIsKept(@TempDir Path folder) throws Exception {
        try (var postgres = new EmbeddedPostgres(folder.resolve("postgres"))) {
            postgres.start();
            var database = Schemas.migrated(postgres, "allocator");
            var jdbc = new JdbcTemplate(database);
            var store = new PoolStore(null, null, jdbc, null);
            var first = new EarlyMessages("a", false, new JobForecast(FIRST, null, 0));
            var renewed = new JobForecast(RENEWED, Collections.nCopies(9, 1.5), 2);

            store.keep(
                    List.of(first, new EarlyMessages("a", false, renewed), first, new EarlyMessages("a", true, null)));

            assertThat(store.earlyNews(List.of("a"))).containsExactly(new EarlyMessages("a", true, renewed));

            var whileHeld = new JobForecast(FIRST, null, JobEstimated.WHILE_HELD);
            store.keep(List.of(new EarlyMessages("b", true, null), new EarlyMessages("b", false, whileHeld)));
            assertThat(store.earlyNews(List.of("b"))).containsExactly(new EarlyMessages("b", true, whileHeld));
        }
    }
}
