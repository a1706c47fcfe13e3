package dev.weft.platform;

import dev.weft.platform.access.InnerCheck;
import dev.weft.platform.access.InnerTokens;
import dev.weft.platform.bus.BusSetup;
import dev.weft.platform.inbox.Fence;
import dev.weft.platform.inbox.Inbox;
import dev.weft.platform.inbox.Subscription;
import dev.weft.platform.outbox.Outbox;
import dev.weft.platform.outbox.OutboxRelay;
import dev.weft.platform.web.WebSetup;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.core.KafkaAdmin;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.transaction.support.TransactionTemplate;

/** Imported by each service that keeps state in PostgreSQL: gives it an outbox, and feeds its {@link Subscription}. */
@Configuration(proxyBeanMethods = false)
@Import({WebSetup.class, BusSetup.class, InnerTokens.class})
public class StoreSetup {
    private final String service;

    StoreSetup(@Value("${spring.application.name}") String service) {
        this.service = service;
    }

    @Bean
    InnerCheck innerCheck(InnerTokens tokens) {
        return new InnerCheck(tokens, tokens.services());
    }

    @Bean
    OutboxRelay relay(JdbcTemplate jdbc, TransactionTemplate transactions, KafkaTemplate<String, String> kafka) {
        return new OutboxRelay(service, jdbc, transactions, kafka);
    }

    @Bean
    Outbox outbox(JdbcTemplate jdbc, OutboxRelay relay) {
        return new Outbox(jdbc, relay::wake);
    }

    @Bean
    Inbox inbox(
            @Value("${weft.instance:}") String instance,
            Subscription subscription,
            ConsumerFactory<String, String> consumers,
            KafkaAdmin admin,
            JdbcTemplate jdbc,
            TransactionTemplate transactions,
            Outbox outbox) {
        return new Inbox(
                service, instance, subscription, consumers, admin, new Fence(jdbc, transactions), outbox, jdbc);
    }
}
