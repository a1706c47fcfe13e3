package dev.weft.platform.inbox;

import dev.weft.contracts.bus.Topic;
import dev.weft.platform.Worker;
import dev.weft.platform.bus.Records;
import dev.weft.platform.outbox.Outbox;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.RangeAssignor;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.core.KafkaAdmin;

/** A service's one consumer. Kafka's group decides who holds a partition; the {@link Fence} decides who may write. */
public final class Inbox extends Worker implements ConsumerRebalanceListener {
    private static final Logger LOG = LoggerFactory.getLogger(Inbox.class);
    private static final Duration TICK = Duration.ofMillis(250);
    /** How long a dead instance keeps its partitions. This is the least that a broker allows by default. */
    private static final Duration SESSION_TIMEOUT = Duration.ofSeconds(6);

    /** A partition that keeps failing does so once in a few rounds, since it has to be opened and fetched each time. */
    private static final Duration FAILURE_MEMORY = Duration.ofSeconds(2);

    private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(2);

    private final Partition.Context context;
    private final Consumer<String, String> consumer;
    private final Map<Integer, Partition> held = new TreeMap<>();
    private long lastTickNanos = System.nanoTime();
    private long lastFailureNanos;
    private @Nullable String lastFailure;

    /** {@code instance}, unless blank, is a name under which a restarted instance gets its partitions back at once. */
    public Inbox(
            String service,
            String instance,
            Subscription subscription,
            ConsumerFactory<String, String> consumers,
            KafkaAdmin admin,
            Fence fence,
            Outbox outbox,
            JdbcTemplate jdbc) {
        super(service + "-inbox");
        consumer = consumers.createConsumer(service, service, null, settings(instance));
        var backlog = new CatchUpCheck(() -> Admin.create(admin.getConfigurationProperties()));
        context = new Partition.Context(
                service,
                subscription,
                consumer,
                record -> Records.read(service, record),
                fence,
                outbox,
                jdbc,
                backlog,
                new InboxMeters());
    }

    private static Properties settings(String instance) {
        var settings = new Properties();
        // The range assignor gives one member the same partition number of every topic.
        settings.setProperty(ConsumerConfig.GROUP_PROTOCOL_CONFIG, "classic");
        settings.setProperty(ConsumerConfig.PARTITION_ASSIGNMENT_STRATEGY_CONFIG, RangeAssignor.class.getName());
        settings.setProperty(ConsumerConfig.SESSION_TIMEOUT_MS_CONFIG, Long.toString(SESSION_TIMEOUT.toMillis()));
        settings.setProperty(
                ConsumerConfig.HEARTBEAT_INTERVAL_MS_CONFIG, Long.toString(SESSION_TIMEOUT.toMillis() / 6));
        if (!instance.isBlank()) {
            settings.setProperty(ConsumerConfig.GROUP_INSTANCE_ID_CONFIG, instance);
        }
        return settings;
    }

    @Override
    protected void round() throws InterruptedException {
        if (consumer.subscription().isEmpty()) {
            consumer.subscribe(
                    context.subscription().topics().stream()
                            .map(Topic::topicName)
                            .toList(),
                    this);
        }
        ConsumerRecords<String, String> records = consumer.poll(TICK);
        long start = System.nanoTime();
        Map<Integer, List<ConsumerRecord<String, String>>> batches = byPartition(records);
        boolean tick = System.nanoTime() - lastTickNanos >= TICK.toNanos();
        if (tick) {
            lastTickNanos = System.nanoTime();
            context.meters().noteLag(consumer);
        }
        for (Partition partition : held.values()) {
            attempt(partition, () -> {
                partition.deliver(batches.getOrDefault(partition.partition(), List.of()));
                if (tick) {
                    open(partition);
                    partition.tick();
                    partition.retry();
                }
            });
        }
        if (!records.isEmpty() && records.count() < ConsumerConfig.DEFAULT_MAX_POLL_RECORDS) {
            restAfter(countWithoutTelemetry(records), start);
        }
    }

    /** Heartbeats cost no transaction, so a large pool's do not make it busy. */
    private static int countWithoutTelemetry(ConsumerRecords<String, String> records) {
        return records.partitions().stream()
                .filter(partition -> !partition.topic().equals(Topic.TELEMETRY.topicName()))
                .mapToInt(partition -> records.records(partition).size())
                .sum();
    }

    private static Map<Integer, List<ConsumerRecord<String, String>>> byPartition(
            ConsumerRecords<String, String> records) {
        Map<Integer, List<ConsumerRecord<String, String>>> batches = new HashMap<>();
        records.forEach(record -> batches.computeIfAbsent(record.partition(), number -> new ArrayList<>())
                .add(record));
        return batches;
    }

    private void attempt(Partition partition, Runnable work) {
        try {
            work.run();
        } catch (FencedException fenced) {
            LOG.warn("{}: rejoining the group", fenced.getMessage());
            partition.suspend();
            consumer.enforceRebalance("fenced");
        } catch (RuntimeException failure) {
            LOG.warn("partition {} goes back to its last commit", partition.partition(), failure);
            context.meters().countRollback();
            if (!partition.isRetrying()) {
                lastFailure = describe(failure);
                lastFailureNanos = System.nanoTime();
            }
            partition.suspend();
        }
    }

    @Override
    public void onPartitionsAssigned(Collection<TopicPartition> assigned) {
        assigned.stream()
                .collect(Collectors.groupingBy(TopicPartition::partition))
                .forEach((number, topics) -> held.put(number, new Partition(context, number, topics)));
        held.values().forEach(partition -> attempt(partition, () -> open(partition)));
    }

    private static void open(Partition partition) {
        partition.open();
        partition.loadRetries();
    }

    @Override
    protected @Nullable String trouble() {
        if (lastFailure != null && System.nanoTime() - lastFailureNanos < FAILURE_MEMORY.toNanos()) {
            return lastFailure;
        }
        return held.values().stream()
                .flatMap(partition -> partition.trouble().stream())
                .findFirst()
                .orElse(null);
    }

    @Override
    protected boolean hasShortRounds() {
        return true;
    }

    /** The range assignor revokes everything at each rebalance. */
    @Override
    public void onPartitionsRevoked(Collection<TopicPartition> revoked) {
        held.values().forEach(Partition::close);
        held.clear();
        context.catchUpCheck().forget();
    }

    @Override
    public void bindTo(MeterRegistry meters) {
        super.bindTo(meters);
        context.meters().bindTo(meters, context.subscription().topics());
    }

    @Override
    protected void wake() {
        consumer.wakeup();
    }

    @Override
    protected void finish() {
        context.catchUpCheck().close();
        consumer.close(CloseOptions.timeout(CLOSE_TIMEOUT));
    }
}
