package dev.weft.benchmarks.load;

import dev.weft.client.console.Table;
import dev.weft.contracts.api.Names;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Times a restart and the lists with many queued and finished jobs, and with a tenth as many. */
final class HistoryBenchmark {
    private static final int QUEUED = 100_000;
    private static final int FINISHED = 1_000_000;
    private static final int HOSTS = 64;
    private static final int READS = 25;
    private static final String RARE_QUEUE = "rare";

    /** The running jobs, and those of the rare queue and of the admin, are the oldest of all. */
    private static final List<String> LISTS = List.of(
            "",
            "?state=queued",
            "?state=succeeded",
            "?state=starting,running",
            "?state=failed,cancelled",
            "?user=user-7",
            "?user=user-7&state=running",
            "?queue=" + RARE_QUEUE,
            "?cursor=1000");

    private final BenchmarkStack stack;
    private final int queued;
    private final int finished;
    private final Map<String, List<Object>> rows = new LinkedHashMap<>();
    private int unanswered;

    HistoryBenchmark(BenchmarkStack stack, int percent) {
        this.stack = stack;
        queued = QUEUED / 100 * percent;
        finished = FINISHED / 100 * percent;
    }

    Table measure() throws IOException {
        ServicesJvm first = stack.startAll();
        AdminClient user = stack.user("gateway");
        FakeHosts hosts = FakeHosts.join(stack, List.of(Names.DEFAULT_POOL), HOSTS);
        user.call("PUT", "/v1/queues/" + RARE_QUEUE, "{}");
        user.submit(AdminClient.job(FakeHosts.BRIEF, RARE_QUEUE, 1));
        String ended = user.submit(AdminClient.job(FakeHosts.BRIEF, Names.DEFAULT_QUEUE, 1));
        // Each host keeps one GPU free, for the job that shows a restart to be over.
        user.submitWhile(
                number -> number < HOSTS, number -> AdminClient.job("running", Names.DEFAULT_QUEUE, FakeHost.GPUS - 1));
        Polling.until(
                "the pool is full",
                () -> user.get("/v1/jobs?state=running").path("items").size() == HOSTS
                        && user.get("/v1/jobs?state=succeeded").path("items").size() == 2);
        String waiting = user.submit(waitingJob());
        Polling.until("a job waits", () -> user.get("/v1/jobs/" + waiting).hasNonNull("expectedStart"));
        first.close();

        var clones = new JobCloner(stack.jdbc());
        int tenthsSoFar = 0;
        for (int tenths : List.of(1, 10)) {
            clones.add(ended, finished / 10 * (tenths - tenthsSoFar));
            clones.add(waiting, queued / 10 * (tenths - tenthsSoFar));
            clones.vacuum();
            tenthsSoFar = tenths;
            note("JOBS QUEUED, FINISHED", queued / 10 * tenths + ", " + finished / 10 * tenths);
            restartAndList(hosts, FakeHosts.BRIEF + "-" + tenths);
        }
        var figures = new Table();
        rows.values().forEach(row -> figures.row(row.toArray()));
        return figures;
    }

    private static String waitingJob() {
        return AdminClient.job("queued", Names.DEFAULT_QUEUE, FakeHost.GPUS);
    }

    private void restartAndList(FakeHosts hosts, String firstJob) throws IOException {
        unanswered = 0;
        long start = System.nanoTime();
        try (ServicesJvm jvm = stack.startAll()) {
            AdminClient user = stack.user("gateway");
            user.submit(AdminClient.job(firstJob, Names.DEFAULT_QUEUE, 1));
            note("restart, to the first assignment", "%.1f s".formatted((hosts.awaitStart(firstJob) - start) / 1e9));
            // The queued jobs' expected starts are yet to be projected.
            note("the first list", read(user, "", 1).percentile(100));
            LISTS.forEach(query -> read(user, query, READS / 5));
            for (String query : LISTS) {
                Timings took = read(user, query, READS);
                note("/v1/jobs" + query + ": median, p90", took.percentile(50) + ", " + took.percentile(90));
            }
            note("lists without the allocator's answer", Integer.toString(unanswered));
            note("the services' heap", jvm.heapMib() + " MiB");
        }
    }

    /** A submission comes before each read, so that the allocator cannot answer from a pool that stands still. */
    private Timings read(AdminClient user, String query, int times) {
        var took = new Timings();
        for (int read = 0; read < times; read++) {
            user.submit(waitingJob());
            long start = System.nanoTime();
            String page = user.call("GET", "/v1/jobs" + query, "");
            took.add(System.nanoTime() - start);
            if (page.contains("scheduler_unavailable")) {
                unanswered++;
            }
        }
        return took;
    }

    private void note(String name, String figure) {
        rows.computeIfAbsent(name, first -> new ArrayList<>(List.of(name))).add(figure);
    }
}
