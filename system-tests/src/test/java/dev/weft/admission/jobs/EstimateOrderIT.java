package dev.weft.admission.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.bus.JobEstimated;
import dev.weft.contracts.bus.Message;
import dev.weft.contracts.jobs.Estimate;
import dev.weft.contracts.json.Json;
import dev.weft.stack.servers.EmbeddedPostgres;
import dev.weft.system.Schemas;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.jdbc.core.JdbcTemplate;

class EstimateOrderIT {
    private static final Estimate FIRST = new Estimate(4, 24, Estimate.Basis.TYPE_DEFAULT);
    private static final Estimate RENEWED = new Estimate(1, 2, Estimate.Basis.NAME_HISTORY);

    @Test
    void anEstimateOfTheReleasedFormIsTheFirstAndNeverReplacesARenewal(@TempDir Path folder) throws Exception {
        try (var postgres = new EmbeddedPostgres(folder.resolve("postgres"))) {
            postgres.start();
            var database = Schemas.migrated(postgres, "admission");
            var jdbc = new JdbcTemplate(database);
            jdbc.execute("""
                    insert into job (id, pool, queue, owner, submitted_at, spec, state, revision, cancel_requested, estimate, attempts)
                    values ('a', 'p', 'default', 'ann', now(), '{}', 'QUEUED', 0, false, '{}', '[]')""");
            var jobs = new StoredJobs(null, null, jdbc, null, null);
            var first = (JobEstimated) Json.read("""
                    {"kind": "job_estimated", "pool": "p", "jobId": "a", "estimate": %s}""".formatted(Json.write(FIRST)), Message.class);

            jobs.recordEstimates(List.of(first));
            assertThat(jdbc.queryForObject("select estimate from job", String.class))
                    .isEqualTo(Json.write(FIRST));
            jobs.recordEstimates(List.of(new JobEstimated("p", "a", RENEWED, null, 1L), first));
            assertThat(jdbc.queryForObject("select estimate from job", String.class))
                    .isEqualTo(Json.write(RENEWED));
        }
    }
}
