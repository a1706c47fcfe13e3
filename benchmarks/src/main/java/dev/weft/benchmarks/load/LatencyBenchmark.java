package dev.weft.benchmarks.load;

import dev.weft.client.console.Table;
import dev.weft.contracts.api.Names;
import java.io.IOException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;

/**
 * Times a job from its POST until its host reads the assignment, in a full pool with a long queue. The queued jobs need
 * two GPUs or more, and some hosts have one free, which only the timed jobs can use.
 */
final class LatencyBenchmark {
    private static final int HOSTS = 500;
    private static final int QUEUED = 10_000;
    private static final int HOSTS_WITH_A_FREE_GPU = 40;
    private static final int TIMED_JOBS_PER_SECOND = 20;
    private static final int ARRAY_JOBS = 1000;
    private static final Duration WARM_UP = Duration.ofSeconds(5);
    private static final List<String> QUEUED_GPUS = List.of("2", "4", "8", "16", "{\"min\": 2, \"max\": 8}");

    private final BenchmarkStack stack;
    private final Duration time;
    private final int hostCount;
    private final int queued;

    LatencyBenchmark(BenchmarkStack stack, Duration time, int percent) {
        this.stack = stack;
        this.time = time;
        hostCount = HOSTS * percent / 100;
        queued = QUEUED * percent / 100;
    }

    Table measure() throws IOException {
        stack.startAll();
        AdminClient user = stack.user("gateway");
        FakeHosts hosts = FakeHosts.join(stack, List.of(Names.DEFAULT_POOL), hostCount);
        int gpus = hostCount * FakeHost.GPUS;
        submitCopies(user, AdminClient.job("running", Names.DEFAULT_QUEUE, 1), gpus);
        Polling.until("the pool is full", () -> inState("RUNNING") == gpus);
        int ofEachKind = queued / QUEUED_GPUS.size();
        QUEUED_GPUS.forEach(
                wanted -> submitCopies(user, AdminClient.job("queued", Names.DEFAULT_QUEUE, wanted), ofEachKind));
        Polling.until("the queue is planned", () -> stack.hasPlanned(gpus + (long) ofEachKind * QUEUED_GPUS.size()));
        hosts.endOneJobOn(HOSTS_WITH_A_FREE_GPU);

        time(user, hosts, "warm", WARM_UP);
        Timings took = time(user, hosts, "timed", time);
        return new Table()
                .row("GPUS", "RUNNING", "QUEUED", "MEDIAN", "P90", "P99", "LONGEST")
                .row(
                        gpus,
                        inState("RUNNING"),
                        inState("QUEUED"),
                        took.percentile(50),
                        took.percentile(90),
                        took.percentile(99),
                        took.percentile(100));
    }

    private static void submitCopies(AdminClient user, String job, int count) {
        for (int left = count; left > 0; left -= ARRAY_JOBS) {
            user.submit(job.replaceFirst("\\{", "{\"array\": {\"count\": " + Math.min(left, ARRAY_JOBS) + "}, "));
        }
    }

    private long inState(String state) {
        return stack.count("select count(*) from admission.job where not head and state = '" + state + "'");
    }

    /** Each job is timed from when it was due, so a stall counts against all the jobs that it holds up. */
    private static Timings time(AdminClient user, FakeHosts hosts, String round, Duration length) {
        Map<String, Long> dueNanos = new LinkedHashMap<>();
        long start = System.nanoTime();
        for (int number = 0; number < length.toSeconds() * TIMED_JOBS_PER_SECOND; number++) {
            String name = FakeHosts.BRIEF + "-" + round + "-" + number;
            long due = start + Duration.ofSeconds(number).toNanos() / TIMED_JOBS_PER_SECOND;
            while (System.nanoTime() < due) {
                LockSupport.parkNanos(due - System.nanoTime());
            }
            dueNanos.put(name, due);
            user.submit(AdminClient.job(name, Names.DEFAULT_QUEUE, 1));
        }
        var took = new Timings();
        dueNanos.forEach((name, due) -> took.add(hosts.awaitStart(name) - due));
        return took;
    }
}
