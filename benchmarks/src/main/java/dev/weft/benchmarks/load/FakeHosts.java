package dev.weft.benchmarks.load;

import static java.util.Objects.requireNonNull;

import dev.weft.contracts.bus.AssignmentSet;
import dev.weft.contracts.bus.HostReport;
import dev.weft.contracts.bus.Message;
import dev.weft.contracts.bus.Topic;
import dev.weft.contracts.json.Json;
import java.io.IOException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;

/** Connects {@link FakeHost}s to Kafka. As an executor does, each reports on every change and as a heartbeat. */
final class FakeHosts implements AutoCloseable {
    /** A job whose name starts with this succeeds as soon as it has been reported running. Any other runs on. */
    static final String BRIEF = "brief";

    private static final Duration POLL = Duration.ofMillis(20);

    private final Map<String, FakeHost> hosts = new LinkedHashMap<>();
    private final Map<String, Long> startNanosByName = new ConcurrentHashMap<>();
    private final Set<String> startedJobs = ConcurrentHashMap.newKeySet();
    private final KafkaConsumer<String, String> consumer;
    private final KafkaProducer<String, String> producer;
    private final CompletableFuture<Void> running;
    private volatile boolean closed;

    private FakeHosts(BenchmarkStack stack, List<String> pools, int hostsInEach) throws IOException {
        for (String pool : pools) {
            IntStream.range(0, hostsInEach)
                    .mapToObj(number -> pool + "-host-" + number)
                    .forEach(name -> hosts.put(name, new FakeHost(pool, name)));
        }
        consumer = new KafkaConsumer<>(stack.kafkaClient());
        producer = new KafkaProducer<>(stack.kafkaClient());
        consumer.assign(IntStream.range(0, Topic.PARTITIONS)
                .mapToObj(partition -> new TopicPartition(Topic.ASSIGNMENTS.topicName(), partition))
                .toList());
        running = CompletableFuture.runAsync(this::run, task -> new Thread(task, "light-hosts").start());
    }

    /** Returns once admission knows them all. */
    static FakeHosts join(BenchmarkStack stack, List<String> pools, int hostsInEach) throws IOException {
        FakeHosts joined = stack.closeWithStack(new FakeHosts(stack, pools, hostsInEach));
        Polling.until(
                "the hosts are registered",
                () -> stack.count("select count(*) from admission.host") == joined.hosts.size());
        return joined;
    }

    private void run() {
        List<FakeHost> inTurn = List.copyOf(hosts.values());
        long nanosBetweenBeats = HostReport.HEARTBEAT.toNanos() / inTurn.size();
        long nextBeat = System.nanoTime();
        for (int turn = 0; !closed; ) {
            consumer.poll(POLL).forEach(this::deliver);
            for (; nextBeat < System.nanoTime(); nextBeat += nanosBetweenBeats) {
                report(inTurn.get(turn++ % inTurn.size()));
            }
        }
    }

    private synchronized void deliver(ConsumerRecord<String, String> record) {
        FakeHost host = hosts.get(record.key());
        if (host == null || !(Json.read(record.value(), Message.class) instanceof AssignmentSet set)) {
            throw new IllegalStateException("not a set for one of the hosts: " + record);
        }
        List<AssignmentSet.Assignment> started = host.apply(set);
        for (AssignmentSet.Assignment attempt : started) {
            startNanosByName.put(attempt.spec().name(), System.nanoTime());
            if (!startedJobs.add(attempt.id().jobId())) {
                throw new IllegalStateException(attempt.id().jobId() + " was started twice");
            }
        }
        report(host);
        List<AssignmentSet.Assignment> brief = started.stream()
                .filter(attempt -> attempt.spec().name().startsWith(BRIEF))
                .toList();
        if (!brief.isEmpty()) {
            brief.forEach(attempt -> host.succeed(attempt.id()));
            report(host);
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A report that fails is replaced by the next heartbeat.
    private synchronized void report(FakeHost host) {
        HostReport report = host.report();
        producer.send(new ProducerRecord<>(report.topic().topicName(), report.key(), Json.write(report)));
    }

    /** Ends one job on each of so many hosts. */
    synchronized void endOneJobOn(int count) {
        hosts.values().stream().limit(count).forEach(host -> {
            host.succeedOldest();
            report(host);
        });
    }

    /** Waits for a job of this name to be assigned, and returns when that was, by {@link System#nanoTime}. */
    long awaitStart(String name) {
        Polling.until(name + " is assigned", () -> {
            // Throws if the hosts have seen something wrong.
            running.getNow(null);
            return startNanosByName.containsKey(name);
        });
        return requireNonNull(startNanosByName.get(name));
    }

    @Override
    public void close() {
        closed = true;
        try (consumer;
                producer) {
            running.join();
        }
    }
}
