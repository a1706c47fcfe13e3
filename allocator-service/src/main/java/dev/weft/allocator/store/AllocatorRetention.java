package dev.weft.allocator.store;

import dev.weft.platform.bus.BusSetup;
import dev.weft.platform.retention.Expiry;
import dev.weft.platform.retention.Sweeper;
import java.util.List;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.jdbc.core.JdbcTemplate;

/**
 * Keeps an ended job's id, and early news of a job that never arrived, for as long as Kafka may still deliver a message
 * about it.
 */
@Configuration(proxyBeanMethods = false)
public class AllocatorRetention {
    @Bean
    public Sweeper sweeper(JdbcTemplate jdbc) {
        return new Sweeper(
                "weft-allocator",
                jdbc,
                List.of(
                        new Expiry("job", "ended_at < ?", BusSetup.REPEATS_END),
                        new Expiry("early_news", "heard_at < ?", BusSetup.REPEATS_END)));
    }
}
