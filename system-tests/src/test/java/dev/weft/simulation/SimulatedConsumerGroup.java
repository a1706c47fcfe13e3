package dev.weft.simulation;

import static dev.weft.simulation.SimulatedWorld.SECOND;

import dev.weft.contracts.api.Names;
import dev.weft.platform.bus.Partitions;
import dev.weft.platform.inbox.FencedException;
import dev.weft.platform.inbox.HeldPartition;
import dev.weft.platform.inbox.Subscription;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.springframework.dao.DataAccessResourceFailureException;

/** Stands in for Kafka's group and an inbox's thread: it gives the pool's partition to one instance after another. */
final class SimulatedConsumerGroup implements BackupAndRestore.Restorable {
    private static final long SESSION_TIMEOUT = 6 * SECOND;

    private final SimulatedWorld world;
    private final SimulatedKafka bus;
    private final SimulatedDatabase database;
    private final Subscription subscription;
    private final Map<String, SimulatedKafka.Log> logs = new LinkedHashMap<>();
    private final List<Instance> instances = new ArrayList<>();
    private Instance holder;

    SimulatedConsumerGroup(
            SimulatedWorld world, SimulatedKafka bus, SimulatedDatabase database, Subscription subscription) {
        this.world = world;
        this.bus = bus;
        this.database = database;
        this.subscription = subscription;
        subscription.topics().forEach(topic -> logs.put(topic.topicName(), bus.log(topic, Names.DEFAULT_POOL)));
        logs.values().forEach(log -> log.onAppend(() -> holder.pollSoon()));
        elect();
    }

    /** Whether the service has read all that it was sent, and sent all that it wrote. */
    boolean isDone() {
        HeldPartition partition = holder.partition;
        return database.hasSentAll()
                && !holder.gone
                && partition.isOpen()
                && logs.entrySet().stream()
                        .allMatch(log -> partition.position(log.getKey())
                                == log.getValue().end());
    }

    /** No process of the old stack is left after a restore. */
    @Override
    public Runnable save() {
        return () -> {
            instances.forEach(instance -> instance.gone = true);
            elect();
        };
    }

    private void elect() {
        holder = new Instance(holder == null ? 1 : holder.number + 1);
        instances.add(holder);
        world.trace(() -> holder.name + " is given the partition");
        world.after(world.latency(), holder::tick);
    }

    private OptionalLong end(String topic) {
        return bus.isUp() ? OptionalLong.of(logs.get(topic).end()) : OptionalLong.empty();
    }

    private final class Instance {
        private final int number;
        private final String name;
        private final HeldPartition partition;
        private boolean gone;
        private boolean asleep;
        private boolean pollDue;

        Instance(int number) {
            this.number = number;
            name = database.service() + " " + number;
            partition = new HeldPartition(
                    database.service(),
                    Partitions.of(Names.DEFAULT_POOL),
                    subscription,
                    database,
                    record -> logs.get(record.topic()).read(record),
                    SimulatedConsumerGroup.this::end);
        }

        void tick() {
            if (!gone) {
                poll(true);
                world.after(world.between(SECOND * 3 / 4, SECOND), this::tick);
            }
        }

        void pollSoon() {
            if (!pollDue) {
                pollDue = true;
                world.after(world.latency(), () -> {
                    pollDue = false;
                    poll(false);
                });
            }
        }

        private void poll(boolean tick) {
            if (gone || asleep) {
                return;
            }
            List<ConsumerRecord<String, String>> batch = fetch();
            boolean aboutToWrite = !batch.isEmpty() || !partition.isOpen();
            if (aboutToWrite && world.injects(Fault.PAUSED_LEADER, name)) {
                sleepBefore(() -> handle(batch, tick));
            } else {
                handle(batch, tick);
            }
        }

        private List<ConsumerRecord<String, String>> fetch() {
            List<ConsumerRecord<String, String>> batch = new ArrayList<>();
            if (partition.isOpen()) {
                logs.forEach((topic, log) ->
                        batch.addAll(world.chance(0.5) ? 0 : batch.size(), log.fetch(partition.position(topic))));
            }
            return batch;
        }

        /**
         * Pauses the process. If it is deposed meanwhile, it still acts as the leader after it wakes, until its next
         * heartbeat is answered.
         */
        private void sleepBefore(Runnable work) {
            asleep = true;
            long time = world.seconds(1, 25);
            if (time > SESSION_TIMEOUT) {
                world.after(SESSION_TIMEOUT, this::handOver);
                world.after(time + world.seconds(0, 3), () -> gone = true);
            }
            world.after(time, () -> {
                world.trace(() -> name + " wakes");
                asleep = false;
                work.run();
            });
        }

        private void handle(List<ConsumerRecord<String, String>> batch, boolean tick) {
            if (gone) {
                return;
            }
            if (!batch.isEmpty()) {
                world.trace(() -> name + " handles "
                        + batch.stream()
                                .map(record -> record.topic() + "@" + record.offset())
                                .toList());
            }
            try {
                partition.deliver(batch);
                if (tick) {
                    partition.tick();
                }
            } catch (DataAccessResourceFailureException outage) {
                partition.suspend();
            } catch (FencedException | SimulatedCrash end) {
                world.trace(() -> name + (end instanceof SimulatedCrash ? " has crashed" : " is fenced"));
                gone = true;
                world.after(world.between(0, SESSION_TIMEOUT), this::handOver);
            }
        }

        private void handOver() {
            if (holder == this) {
                elect();
            }
        }
    }
}
