package dev.weft.admission.retention;

import dev.weft.admission.bundles.StoredBundles;
import dev.weft.platform.bus.BusSetup;
import dev.weft.platform.retention.Expiry;
import dev.weft.platform.retention.Sweeper;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.jdbc.core.JdbcTemplate;

/** Deletes ended jobs with their attempts and idempotency keys. The usage ledger's sums stay. */
@Configuration(proxyBeanMethods = false)
public class AdmissionRetention {
    @Bean
    public Sweeper sweeper(JdbcTemplate jdbc, @Value("${weft.admission.job-retention}") Duration jobs) {
        return new Sweeper(
                "weft-admission",
                jdbc,
                List.of(
                        // An array's state is counted from its jobs, so they outlast it.
                        new Expiry(
                                "job",
                                "ended_at < ? and not exists (select from job as head where head.id = job.array_id)",
                                Expiry.checked("weft.admission.job-retention", jobs)),
                        // A row of `hold` keeps its attempt from being charged twice, and a job's status may name an
                        // old attempt again, so the row stays as long as the job.
                        new Expiry(
                                "hold",
                                "ended_at < ? and not exists (select from job where job.id = split_part(hold.id, '/', 1))",
                                BusSetup.REPEATS_END),
                        StoredBundles.EXPIRY,
                        StoredBundles.UNFINISHED,
                        new Expiry("replica", "ended_at < ?", Collections.max(List.of(jobs, BusSetup.REPEATS_END)))));
    }
}
