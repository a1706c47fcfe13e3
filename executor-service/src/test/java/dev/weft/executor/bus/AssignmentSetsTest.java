package dev.weft.executor.bus;

import static dev.weft.executor.TestExecutor.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.bus.AssignmentSet;
import dev.weft.contracts.bus.HostReport;
import dev.weft.contracts.bus.HostReport.End;
import dev.weft.contracts.bus.HostReport.Gpu;
import dev.weft.contracts.bus.HostReport.Work;
import dev.weft.contracts.bus.Message;
import dev.weft.contracts.bus.SetVersion;
import dev.weft.contracts.bus.Topic;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.contracts.json.Json;
import dev.weft.executor.OnOneHost;
import dev.weft.executor.TestJob;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.MockConsumer;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;

class AssignmentSetsTest extends OnOneHost {
    private final List<Message> sent = new CopyOnWriteArrayList<>();
    private final TopicPartition partition = new TopicPartition(Topic.ASSIGNMENTS.topicName(), 3);

    @Test
    void lowerEqualAndForeignSetsAreIgnoredAlsoAfterARestart() throws IOException {
        TestJob job = TestJob.held("job", 0);
        String journalId = executor.host().snapshot().journalId();
        executor.host().offer(new AssignmentSet("host-1", journalId, new SetVersion(2, 5), List.of(job.wanted())));
        executor.printedPid(job);
        executor.stop();
        executor.start();
        for (SetVersion stale : List.of(new SetVersion(1, 99), new SetVersion(2, 4), new SetVersion(2, 5))) {
            executor.host().offer(new AssignmentSet("host-1", journalId, stale, List.of()));
        }
        executor.host().offer(new AssignmentSet("host-1", "another-journal", new SetVersion(9, 9), List.of()));
        executor.release(job);
        assertThat(executor.endOf(job).outcome()).isEqualTo(Outcome.SUCCEEDED);
        assertThat(executor.host().snapshot().applied()).isEqualTo(new SetVersion(2, 5));
        executor.host().offer(new AssignmentSet("host-1", journalId, new SetVersion(3, 1), List.of()));
        eventually(() -> executor.work(job).isEmpty());
    }

    @Test
    void historyIsSkippedAndOnlyOwnUnreadableRecordsBecomeDeadLetters() throws IOException {
        executor.stop();
        executor.startBehind();
        TestJob stale = TestJob.command("stale", "true");
        TestJob current = TestJob.command("current", "true");
        List<ConsumerRecord<String, String>> history = List.of(
                record(0, "host-1", Json.write(executor.nextSet(stale.wanted()))),
                record(1, "host-1", "garbled"),
                record(2, "host-9", "not ours"),
                record(3, "host-1", Json.write(executor.nextSet(current.wanted()))),
                record(4, "host-1", null));
        try (AssignmentSetReader reader =
                new AssignmentSetReader(deliveringOneAtATime(history), executor.hosts(), this::collect)) {
            reader.start();
            assertThat(executor.endOf(current).outcome()).isEqualTo(Outcome.SUCCEEDED);
        }
        assertThat(executor.folder(stale)).doesNotExist();
        assertThat(sent).singleElement().extracting("payload").isEqualTo("garbled");
    }

    @Test
    void aStalledBrokerHoldsUpNoWorkAndThenGetsOnlyTheLatestReport() throws IOException {
        CompletableFuture<Void> broker = new CompletableFuture<>();
        try (HostReporter reporter = new HostReporter(
                message -> collect(message).thenCompose(done -> broker), "default", "http://127.0.0.1:1", true)) {
            executor.host().start(() -> reporter.report(executor.host()));
            reporter.startHeartbeats(executor.hosts().all());
            eventually(() -> sent.size() == 1);
            End end = executor.run(TestJob.command("job", "true"));
            assertThat(sent).hasSize(1);
            broker.complete(null);
            eventually(() -> sent.size() > 1);
            HostReport report = (HostReport) sent.get(1);
            assertThat(report.attempts()).extracting(Work::end).containsExactly(end);
            assertThat(report.gpus())
                    .extracting(Gpu::uuid)
                    .isEqualTo(TestJob.GPUS)
                    .doesNotHaveDuplicates();
        }
    }

    private CompletableFuture<?> collect(Message message) {
        sent.add(message);
        return CompletableFuture.completedFuture(null);
    }

    private ConsumerRecord<String, String> record(long offset, String key, String value) {
        return new ConsumerRecord<>(partition.topic(), partition.partition(), offset, key, value);
    }

    /** Kafka's own in-memory consumer. The pause gives a host that acts too early the time to do so. */
    private MockConsumer<String, String> deliveringOneAtATime(List<ConsumerRecord<String, String>> history) {
        MockConsumer<String, String> consumer = new MockConsumer<>("earliest");
        for (int number = 0; number < Topic.PARTITIONS; number++) {
            TopicPartition each = new TopicPartition(partition.topic(), number);
            consumer.updateBeginningOffsets(Map.of(each, 0L));
            consumer.updateEndOffsets(Map.of(each, each.equals(partition) ? history.size() : 0L));
        }
        history.forEach(record -> consumer.schedulePollTask(() -> {
            LockSupport.parkNanos(Duration.ofMillis(30).toNanos());
            consumer.addRecord(record);
        }));
        return consumer;
    }
}
