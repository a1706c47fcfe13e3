package dev.weft.stack.backup;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weft.contracts.bus.Topic;
import dev.weft.contracts.json.Json;
import dev.weft.platform.bus.BusSetup;
import java.io.BufferedReader;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.JdbcTemplate;

/** Copies the topics to a backup and back, a record to a line of JSON. */
final class TopicBackup {
    /** Telemetry is left out: each report replaces the one before. */
    static final List<Topic> KEPT =
            Stream.of(Topic.values()).filter(topic -> topic != Topic.TELEMETRY).toList();

    private static final Duration ANSWER_LIMIT = Duration.ofSeconds(5);
    private static final Duration STALL_LIMIT = Duration.ofMinutes(1);
    private static final int UNCONFIRMED_RECORDS = 10_000;

    private TopicBackup() {}

    private record Line(
            int partition,
            long offset,
            @Nullable String key,
            @Nullable String value) {}

    /** How far a service had read a partition. */
    private record Position(String table, String topic, int partition, long offset) {}

    static Consumer<String, String> reader(ServerConnections servers) {
        Map<String, Object> settings = servers.kafka();
        settings.put("auto.offset.reset", "earliest");
        settings.put("allow.auto.create.topics", false);
        settings.put("fetch.max.wait.ms", 50);
        return new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer());
    }

    /** The end offset of every partition. The {@code first} call also connects, so it is given longer. */
    static Map<TopicPartition, Long> ends(Consumer<String, String> reader, boolean first) {
        return reader.endOffsets(
                KEPT.stream().flatMap(topic -> partitions(topic).stream()).toList(),
                first ? STALL_LIMIT : ANSWER_LIMIT);
    }

    /** Saves the topic's records before {@code ends}, and returns their number. */
    static long save(Consumer<String, String> reader, Topic topic, Map<TopicPartition, Long> ends, ZipOutputStream zip)
            throws IOException {
        zip.putNextEntry(new ZipEntry(Manifest.topicEntry(topic.topicName())));
        List<TopicPartition> partitions = partitions(topic);
        reader.assign(partitions);
        reader.seekToBeginning(partitions);
        long saved = 0;
        Instant progress = Instant.now();
        while (partitions.stream().anyMatch(part -> reader.position(part) < ends.getOrDefault(part, 0L))) {
            for (ConsumerRecord<String, String> record : reader.poll(ANSWER_LIMIT)) {
                if (record.offset() < ends.getOrDefault(partitions.get(record.partition()), 0L)) {
                    zip.write((Json.write(new Line(record.partition(), record.offset(), record.key(), record.value()))
                                    + "\n")
                            .getBytes(UTF_8));
                    saved++;
                    progress = Instant.now();
                }
            }
            if (Instant.now().isAfter(progress.plus(STALL_LIMIT))) {
                throw new TimeoutException("Kafka has stopped answering");
            }
        }
        return saved;
    }

    /**
     * Creates and fills the topics. Records get new offsets, so each service's stored offsets are translated to match.
     */
    static void restore(ServerConnections servers, JdbcTemplate jdbc, BackupArchive archive)
            throws IOException, InterruptedException, ExecutionException {
        try (Admin admin = Admin.create(servers.kafka())) {
            admin.createTopics(BusSetup.allTopics()).all().get();
        }
        List<Position> positions = new ArrayList<>();
        for (String table : TableBackup.inEverySchema(jdbc, "consumed")) {
            positions.addAll(jdbc.query(
                    "select topic, partition, next_offset from " + table,
                    (row, number) -> new Position(table, row.getString(1), row.getInt(2), row.getLong(3))));
        }
        Map<Position, Long> recordsBefore = new HashMap<>();
        Map<String, Object> settings = servers.kafka();
        // As for the services' own producers.
        settings.put("max.in.flight.requests.per.connection", 1);
        settings.put("max.request.size", BusSetup.MAX_RECORD_BYTES);
        try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
            List<Future<RecordMetadata>> sent = new ArrayList<>();
            for (String topic : archive.manifest().records().keySet()) {
                List<Position> readers = positions.stream()
                        .filter(position -> position.topic().equals(topic))
                        .toList();
                try (BufferedReader lines = archive.lines(Manifest.topicEntry(topic))) {
                    for (String text = lines.readLine(); text != null; text = lines.readLine()) {
                        Line line = Json.read(text, Line.class);
                        sent.add(
                                producer.send(new ProducerRecord<>(topic, line.partition(), line.key(), line.value())));
                        readers.stream()
                                .filter(position ->
                                        position.partition() == line.partition() && line.offset() < position.offset())
                                .forEach(position -> recordsBefore.merge(position, 1L, Long::sum));
                        if (sent.size() == UNCONFIRMED_RECORDS) {
                            confirm(sent);
                        }
                    }
                }
            }
            confirm(sent);
        }
        for (Position position : positions) {
            jdbc.update(
                    "update " + position.table() + " set next_offset = ? where topic = ? and partition = ?",
                    recordsBefore.getOrDefault(position, 0L),
                    position.topic(),
                    position.partition());
        }
    }

    private static void confirm(List<Future<RecordMetadata>> sent) throws InterruptedException, ExecutionException {
        for (Future<RecordMetadata> record : sent) {
            record.get();
        }
        sent.clear();
    }

    private static List<TopicPartition> partitions(Topic topic) {
        return IntStream.range(0, Topic.PARTITIONS)
                .mapToObj(number -> new TopicPartition(topic.topicName(), number))
                .toList();
    }
}
