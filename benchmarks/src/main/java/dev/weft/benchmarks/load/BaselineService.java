package dev.weft.benchmarks.load;

import dev.weft.platform.ServiceApplications;
import dev.weft.platform.outbox.OutboxRelay;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import org.apache.kafka.clients.admin.NewTopic;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

/** The baseline for throughput: a service that only writes each POST's body, unparsed, through the outbox to Kafka. */
@EnableAutoConfiguration
@Import(BaselineService.Route.class)
class BaselineService {
    static final String TOPIC = "bare";

    static SpringApplicationBuilder application() {
        return ServiceApplications.application(BaselineService.class, "bare").properties("weft.schema=bare");
    }

    @Bean
    NewTopic topic() {
        return new NewTopic(TOPIC, 1, (short) 1);
    }

    @Bean
    OutboxRelay relay(JdbcTemplate jdbc, TransactionTemplate transactions, KafkaTemplate<String, String> kafka) {
        return new OutboxRelay(TOPIC, jdbc, transactions, kafka);
    }

    @RestController
    static class Route {
        private final JdbcTemplate jdbc;
        private final OutboxRelay relay;

        Route(JdbcTemplate jdbc, OutboxRelay relay) {
            this.jdbc = jdbc;
            this.relay = relay;
        }

        @PostMapping("/v1/jobs")
        @ResponseStatus(HttpStatus.CREATED)
        void submit(HttpServletRequest request) throws IOException {
            String body = new String(request.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
            jdbc.update("insert into outbox (topic, key, payload) values (?, '', ?)", TOPIC, body);
            relay.wake();
        }
    }
}
