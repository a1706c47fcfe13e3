package dev.weft.benchmarks.load;

import dev.weft.client.console.Table;
import dev.weft.contracts.api.Names;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongPredicate;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;

/**
 * Submits as fast as the clients can. The clock runs until the consumers have caught up, so that work left in a backlog
 * does not inflate the rate.
 */
final class ThroughputBenchmark {
    private static final int HOSTS = 64;

    private final BenchmarkStack stack;
    private final Duration time;
    private final Table figures =
            new Table().row("PATH", "JOBS/S", "OF BARE", "CPU MS/JOB: SERVICES", "POSTGRESQL", "KAFKA AND LOAD");
    private long submitted;
    private double bareRate;

    ThroughputBenchmark(BenchmarkStack stack, Duration time) {
        this.stack = stack;
        this.time = time;
    }

    Table measure() throws IOException {
        measureBarePath();
        submitted = 0;
        ServicesJvm jvm = stack.startAll();
        AdminClient user = stack.user("gateway");
        FakeHosts.join(stack, List.of(Names.DEFAULT_POOL), HOSTS);
        String brief = AdminClient.job(FakeHosts.BRIEF, Names.DEFAULT_QUEUE, 1);
        LongPredicate succeeded =
                jobs -> stack.count("select count(*) from admission.job where state = 'SUCCEEDED'") >= jobs;
        run(user, jvm, brief, succeeded);
        Run finished = run(user, jvm, brief, succeeded);
        row("accepted and planned", run(user, jvm, AdminClient.job("long", Names.DEFAULT_QUEUE, 1), stack::hasPlanned));
        row("accepted, run and finished", finished);
        return figures;
    }

    private void measureBarePath() throws IOException {
        try (ServicesJvm jvm = stack.start("bare").awaitStart();
                var consumer = new KafkaConsumer<String, String>(stack.kafkaClient())) {
            consumer.assign(List.of(new TopicPartition(BaselineService.TOPIC, 0)));
            var consumed = new AtomicLong();
            var reading = CompletableFuture.runAsync(
                    () -> {
                        while (jvm.handle().isAlive()) {
                            consumed.addAndGet(
                                    consumer.poll(Duration.ofMillis(100)).count());
                        }
                    },
                    task -> new Thread(task).start());
            AdminClient user = stack.user("bare");
            String job = AdminClient.job("bare", Names.DEFAULT_QUEUE, 1);
            run(user, jvm, job, jobs -> consumed.get() >= jobs);
            Run bare = run(user, jvm, job, jobs -> consumed.get() >= jobs);
            bareRate = bare.rate();
            row("bare", bare);
            jvm.close();
            reading.join();
        }
    }

    private record Run(int jobs, double seconds, CpuTime cpu) {
        double rate() {
            return jobs / seconds;
        }

        String millisEach(Duration total) {
            return "%.2f".formatted(total.toNanos() / 1e6 / jobs);
        }
    }

    /** A path's first run only warms it up. */
    private Run run(AdminClient user, ServicesJvm jvm, String job, LongPredicate haveArrived) {
        CpuTime before = CpuTime.now(jvm);
        long start = System.nanoTime();
        int jobs = user.submitWhile(number -> System.nanoTime() - start < time.toNanos(), number -> job);
        submitted += jobs;
        Polling.until("all jobs have arrived", () -> haveArrived.test(submitted));
        return new Run(jobs, Polling.secondsSince(start), CpuTime.now(jvm).minus(before));
    }

    private void row(String path, Run run) {
        figures.row(
                path,
                Math.round(run.rate()),
                Math.round(100 * run.rate() / bareRate) + "%",
                run.millisEach(run.cpu().services()),
                run.millisEach(run.cpu().postgres()),
                run.millisEach(run.cpu().own()));
    }
}
