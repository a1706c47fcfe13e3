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

/** Submits as fast as the clients can. The clock runs until the consumers have caught up, so a backlog flatters nothing. */
final class Throughput {
    private static final int HOSTS = 64;

    private final Site site;
    private final Duration time;
    private final Table figures =
            new Table().row("PATH", "JOBS/S", "OF BARE", "CPU MS/JOB: SERVICES", "POSTGRESQL", "KAFKA AND LOAD");
    private long submitted;
    private double bareRate;

    Throughput(Site site, Duration time) {
        this.site = site;
        this.time = time;
    }

    Table measure() throws IOException {
        measureBarePath();
        submitted = 0;
        Node node = site.startAll();
        User user = site.user("gateway");
        LightHosts.join(site, List.of(Names.DEFAULT_POOL), HOSTS);
        String brief = User.job(LightHosts.BRIEF, Names.DEFAULT_QUEUE, 1);
        LongPredicate succeeded =
                jobs -> site.count("select count(*) from admission.job where state = 'SUCCEEDED'") >= jobs;
        run(user, node, brief, succeeded);
        Run finished = run(user, node, brief, succeeded);
        row("accepted and planned", run(user, node, User.job("long", Names.DEFAULT_QUEUE, 1), site::hasPlanned));
        row("accepted, run and finished", finished);
        return figures;
    }

    private void measureBarePath() throws IOException {
        try (Node node = site.start("bare").awaitStart();
                var consumer = new KafkaConsumer<String, String>(site.kafkaClient())) {
            consumer.assign(List.of(new TopicPartition(BarePath.TOPIC, 0)));
            var consumed = new AtomicLong();
            var reading = CompletableFuture.runAsync(
                    () -> {
                        while (node.handle().isAlive()) {
                            consumed.addAndGet(
                                    consumer.poll(Duration.ofMillis(100)).count());
                        }
                    },
                    task -> new Thread(task).start());
            User user = site.user("bare");
            String job = User.job("bare", Names.DEFAULT_QUEUE, 1);
            run(user, node, job, jobs -> consumed.get() >= jobs);
            Run bare = run(user, node, job, jobs -> consumed.get() >= jobs);
            bareRate = bare.rate();
            row("bare", bare);
            node.close();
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
    private Run run(User user, Node node, String job, LongPredicate haveArrived) {
        CpuTime before = CpuTime.now(node);
        long start = System.nanoTime();
        int jobs = user.submitWhile(number -> System.nanoTime() - start < time.toNanos(), number -> job);
        submitted += jobs;
        Waiting.until("all jobs have arrived", () -> haveArrived.test(submitted));
        return new Run(jobs, Waiting.secondsSince(start), CpuTime.now(node).minus(before));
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
