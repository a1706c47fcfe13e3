package dev.weft.gateway;

import dev.weft.platform.retention.Expiry;
import dev.weft.platform.retention.Sweeper;
import java.time.Duration;
import java.util.List;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.jdbc.core.JdbcTemplate;

/** Deletes old audit records, and tokens that expired long ago. */
@Configuration(proxyBeanMethods = false)
public class GatewayRetention {
    /** For this long its holder is told that a token has expired, and not that it is unknown. */
    private static final Duration EXPIRED_TOKENS = Duration.ofDays(30);

    @Bean
    public Sweeper sweeper(JdbcTemplate jdbc, @Value("${weft.gateway.audit-retention}") Duration audit) {
        return new Sweeper(
                "weft-gateway",
                jdbc,
                List.of(
                        new Expiry("audit", "at < ?", Expiry.checked("weft.gateway.audit-retention", audit)),
                        new Expiry("token", "(document::json ->> 'expiresAt')::timestamptz < ?", EXPIRED_TOKENS)));
    }
}
