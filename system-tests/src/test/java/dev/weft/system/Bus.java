package dev.weft.system;

import dev.weft.contracts.bus.Message;
import dev.weft.contracts.bus.Topic;
import dev.weft.contracts.json.Json;
import dev.weft.platform.bus.Partitions;
import dev.weft.platform.bus.Records;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.GroupState;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** Writes to and reads from the topics, as another service would. */
record Bus(Servers servers) {
    void send(Message message) throws Exception {
        send(message.topic(), message.key(), Json.write(message));
    }

    void send(Topic topic, String key, String value) throws Exception {
        try (var producer =
                new KafkaProducer<>(servers.kafkaClient(), new StringSerializer(), new StringSerializer())) {
            producer.send(new ProducerRecord<>(topic.topicName(), key, value)).get();
        }
    }

    /** Reads the topic from its start until the messages of this type pass the test, and returns them. */
    <M extends Message> List<M> awaitMessages(Topic topic, Class<M> type, Predicate<List<M>> enough) {
        try (var consumer =
                new KafkaConsumer<>(servers.kafkaClient(), new StringDeserializer(), new StringDeserializer())) {
            consumer.assign(IntStream.range(0, Topic.PARTITIONS)
                    .mapToObj(number -> new TopicPartition(topic.topicName(), number))
                    .toList());
            List<M> read = new ArrayList<>();
            return Caller.patiently()
                    .pollInSameThread()
                    .until(
                            () -> {
                                consumer.poll(Duration.ofMillis(100))
                                        .forEach(record -> Optional.of(Records.read("test", record))
                                                .filter(type::isInstance)
                                                .map(type::cast)
                                                .ifPresent(read::add));
                                return read;
                            },
                            enough);
        }
    }

    /** Waits until a consumer group has settled with so many members, and returns the instance name of the one with the key's partition. */
    Optional<String> awaitHolder(String group, int members, String key) {
        try (Admin admin = Admin.create(servers.kafkaClient())) {
            return Caller.patiently()
                    .ignoreExceptions()
                    .until(
                            () -> admin.describeConsumerGroups(List.of(group))
                                    .all()
                                    .get()
                                    .get(group),
                            found -> found.groupState() == GroupState.STABLE
                                    && found.members().size() == members)
                    .members()
                    .stream()
                    .filter(member -> member.assignment().topicPartitions().stream()
                            .anyMatch(held -> held.partition() == Partitions.of(key)))
                    .findFirst()
                    .orElseThrow()
                    .groupInstanceId();
        }
    }
}
