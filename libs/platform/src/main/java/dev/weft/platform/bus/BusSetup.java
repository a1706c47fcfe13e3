package dev.weft.platform.bus;

import dev.weft.contracts.bus.Topic;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.config.TopicConfig;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.kafka.config.TopicBuilder;
import org.springframework.kafka.core.KafkaAdmin;

/** Imported by every service that uses Kafka. Whichever starts first creates the topics. */
@Configuration(proxyBeanMethods = false)
public class BusSetup {
    /** Heartbeats are soon worthless, and each report replaces the one before. */
    private static final Duration TELEMETRY_RETENTION = Duration.ofHours(6);

    /** How long a consumer may be down and miss nothing. */
    public static final Duration RETENTION = Duration.ofDays(30);

    /**
     * A record is never delivered later than this after it was first written: it may wait in an outbox for
     * {@link #RETENTION}, and then stay on its topic for as long again. Whatever detects duplicates must be kept this
     * long.
     */
    public static final Duration REPEATS_END = RETENTION.multipliedBy(2);

    /**
     * Compaction waits this long. The deletion of a host or service is followed by a tombstone, and consumers must read
     * the deletion before the tombstone erases it.
     */
    private static final Duration FLEET_UNCOMPACTED = Duration.ofDays(7);

    // Only a closed segment expires or is compacted. A segment must hold the largest record.
    private static final Duration SEGMENT_AGE = Duration.ofHours(6);
    private static final int SEGMENT_BYTES = 32 * 1024 * 1024;

    /** Only records that release 0.1.0 wrote can be this large. Large messages are sent as {@link RecordParts}. */
    public static final int MAX_RECORD_BYTES = 20 * 1024 * 1024;

    @Bean
    KafkaAdmin.NewTopics topics() {
        return new KafkaAdmin.NewTopics(allTopics().toArray(NewTopic[]::new));
    }

    @Bean
    KafkaProbe kafka(KafkaAdmin admin) {
        return new KafkaProbe(() -> Admin.create(admin.getConfigurationProperties()));
    }

    public static List<NewTopic> allTopics() {
        return Stream.of(Topic.values()).map(BusSetup::describe).toList();
    }

    private static NewTopic describe(Topic topic) {
        TopicBuilder builder = TopicBuilder.name(topic.topicName())
                .partitions(Topic.PARTITIONS)
                .config(TopicConfig.MAX_MESSAGE_BYTES_CONFIG, Integer.toString(MAX_RECORD_BYTES))
                .config(TopicConfig.SEGMENT_MS_CONFIG, Long.toString(SEGMENT_AGE.toMillis()))
                .config(TopicConfig.SEGMENT_BYTES_CONFIG, Integer.toString(SEGMENT_BYTES));
        if (topic == Topic.FLEET) {
            builder.config(TopicConfig.MIN_COMPACTION_LAG_MS_CONFIG, Long.toString(FLEET_UNCOMPACTED.toMillis()));
        }
        if (topic.compacted()) {
            return builder.compact().build();
        }
        Duration retention = topic == Topic.TELEMETRY ? TELEMETRY_RETENTION : RETENTION;
        return builder.config(TopicConfig.RETENTION_MS_CONFIG, Long.toString(retention.toMillis()))
                .build();
    }
}
