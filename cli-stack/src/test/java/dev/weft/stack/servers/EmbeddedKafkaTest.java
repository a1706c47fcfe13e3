package dev.weft.stack.servers;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.platform.access.ServerLogins;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.CountDownLatch;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.common.utils.internals.Exit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class EmbeddedKafkaTest {
    private static final String TOPIC = "kept";

    @Test
    void startsAfterAnInterruptedFormatSyncsEachRecordAndKeepsItOverARestart(@TempDir Path folder) throws Exception {
        Files.writeString(Files.createDirectory(folder.resolve(".draft-data")).resolve("meta.properties"), "vers");

        try (var first = new EmbeddedKafka(folder);
                var second = new EmbeddedKafka(folder)) {
            try (first) {
                first.start();
                assertThat(createTopicAndRead(first, "flush.messages")).isEqualTo("1");
                send(first, "before the restart");
            }
            second.start();

            assertThat(second.address()).isNotEqualTo(first.address());
            assertThat(receive(second)).containsExactly("before the restart");
        }
    }

    /** The limit is half of the time for which Kafka would wait for that controller. */
    @Test
    @Timeout(150)
    void startsAgainAfterItsControllerHasFailed(@TempDir Path folder) throws Exception {
        try (var kafka = new EmbeddedKafka(folder)) {
            var failed = new CountDownLatch(1);
            kafka.surviveFatalErrors(failed::countDown);
            kafka.start();
            createTopicAndRead(kafka, "flush.messages");
            send(kafka, "before the failure");

            Thread.getAllStackTraces().keySet().stream()
                    .filter(thread -> thread.getName().endsWith("raft-io-thread"))
                    .forEach(Thread::interrupt);
            failed.await();
            kafka.restart();
            assertThat(receive(kafka)).containsExactly("before the failure");
        } finally {
            Exit.resetHaltProcedure();
            Exit.resetExitProcedure();
        }
    }

    private static String createTopicAndRead(EmbeddedKafka kafka, String setting) throws Exception {
        try (Admin admin = Admin.create(client(kafka))) {
            return admin.createTopics(List.of(new NewTopic(TOPIC, 1, (short) 1)))
                    .config(TOPIC)
                    .get()
                    .get(setting)
                    .value();
        }
    }

    private static void send(EmbeddedKafka kafka, String value) throws Exception {
        try (var producer = new KafkaProducer<>(client(kafka), new StringSerializer(), new StringSerializer())) {
            producer.send(new ProducerRecord<>(TOPIC, value)).get();
        }
    }

    private static List<String> receive(EmbeddedKafka kafka) throws IOException {
        var partition = new TopicPartition(TOPIC, 0);
        try (var consumer = new KafkaConsumer<>(client(kafka), new StringDeserializer(), new StringDeserializer())) {
            consumer.assign(List.of(partition));
            consumer.seek(partition, 0);
            return consumer.poll(Duration.ofSeconds(60)).records(partition).stream()
                    .map(ConsumerRecord::value)
                    .toList();
        }
    }

    private static Properties client(EmbeddedKafka kafka) throws IOException {
        Properties settings = ServerLogins.readKafkaConfig(kafka.clientFile());
        settings.put("bootstrap.servers", kafka.address());
        return settings;
    }
}
