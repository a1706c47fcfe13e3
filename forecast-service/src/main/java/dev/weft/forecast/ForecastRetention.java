package dev.weft.forecast;

import dev.weft.contracts.services.TrafficRow;
import dev.weft.platform.bus.BusSetup;
import dev.weft.platform.retention.Expiry;
import dev.weft.platform.retention.Sweeper;
import java.time.Duration;
import java.util.List;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.jdbc.core.JdbcTemplate;

/**
 * Deletes old rows. A job is kept for as long as its messages could be redelivered, so that it is never learned twice.
 */
@Configuration(proxyBeanMethods = false)
public class ForecastRetention {
    /** How long a job is kept if no message of its end arrives. A job that ends later than this is not learned from. */
    private static final Duration UNENDED = Duration.ofDays(365);

    @Bean
    public Sweeper sweeper(JdbcTemplate jdbc) {
        return new Sweeper(
                "weft-forecast",
                jdbc,
                List.of(
                        new Expiry("job", "ended_at < ?", BusSetup.REPEATS_END),
                        new Expiry("job", "ended_at is null and heard_at < ?", UNENDED),
                        new Expiry("traffic", "start < ?", TrafficRow.RETENTION)));
    }
}
