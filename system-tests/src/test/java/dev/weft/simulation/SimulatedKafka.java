package dev.weft.simulation;

import dev.weft.contracts.bus.Message;
import dev.weft.contracts.bus.Topic;
import dev.weft.contracts.json.Json;
import dev.weft.platform.bus.Partitions;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** Stands in for Kafka: a log for each topic, and for each host's sets. There is no order between logs. */
final class SimulatedKafka implements BackupAndRestore.Restorable {
    private final SimulatedWorld world;
    private final Map<String, Log> logs = new LinkedHashMap<>();
    private final Uptime uptime;
    private int restores;

    SimulatedKafka(SimulatedWorld world) {
        this.world = world;
        uptime = new Uptime(world);
    }

    Log log(Topic topic, String key) {
        String name = topic == Topic.ASSIGNMENTS ? topic + " " + key : topic.toString();
        return logs.computeIfAbsent(name, Log::new);
    }

    List<Log> logs() {
        return List.copyOf(logs.values());
    }

    void append(Message message) {
        Log log = log(message.topic(), message.key());
        world.trace(() -> log.name + "@" + log.end() + " " + Json.write(message));
        log.records.add(new ConsumerRecord<>(
                message.topic().topicName(), Partitions.of(message.key()), log.end(), message.key(), ""));
        log.messages.add(world.stored(message, Message.class));
        log.readers.forEach(Runnable::run);
    }

    boolean isUp() {
        return uptime.isUp();
    }

    void goDown(long time) {
        uptime.stopFor(time);
    }

    /** A backup leaves telemetry out. */
    @Override
    public Runnable save() {
        Map<Log, Long> ends = new HashMap<>();
        logs.values().forEach(log -> ends.put(log, log.end()));
        ends.remove(log(Topic.TELEMETRY, ""));
        return () -> {
            restores++;
            for (Log log : logs.values()) {
                int end = ends.getOrDefault(log, 0L).intValue();
                log.records.subList(end, log.records.size()).clear();
                log.messages.subList(end, log.messages.size()).clear();
            }
        };
    }

    /** How many restores there have been. Each invalidates the readers' offsets. */
    int restores() {
        return restores;
    }

    final class Log {
        private final String name;
        private final List<ConsumerRecord<String, String>> records = new ArrayList<>();
        private final List<Message> messages = new ArrayList<>();
        private final List<Runnable> readers = new ArrayList<>();
        private long stalledUntil;

        private Log(String name) {
            this.name = name;
        }

        String name() {
            return name;
        }

        void onAppend(Runnable reader) {
            readers.add(reader);
        }

        /** For this long the log accepts records, but delivers none. */
        void stall(long time) {
            stalledUntil = world.now() + time;
        }

        boolean isReadable() {
            return isUp() && world.now() >= stalledUntil;
        }

        long end() {
            return records.size();
        }

        Message read(ConsumerRecord<String, String> record) {
            return messages.get((int) record.offset());
        }

        /** Some of the records from the offset on; usually all. */
        List<ConsumerRecord<String, String>> fetch(long offset) {
            if (!isReadable() || offset == end()) {
                return List.of();
            }
            long until = world.chance(0.3) ? world.between(offset + 1, end()) : end();
            return List.copyOf(records.subList((int) offset, (int) until));
        }
    }
}
