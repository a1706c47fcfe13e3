package dev.weft.benchmarks.load;

import dev.weft.client.console.Table;
import dev.weft.contracts.bus.Topic;
import dev.weft.contracts.json.Json;
import dev.weft.platform.bus.Partitions;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Two allocators share eight pools. Each is killed in turn, and timed until the other serves them all. */
final class TakeoverBenchmark {
    private static final List<String> ALLOCATORS = List.of("allocator", "allocator-2");
    private static final int HOSTS_IN_POOL = 2;

    private final BenchmarkStack stack;

    /** One on each partition. Each has a queue of its name. */
    private final List<String> pools = IntStream.range(0, Topic.PARTITIONS)
            .mapToObj(partition -> IntStream.iterate(0, number -> number + 1)
                    .mapToObj(number -> "pool-" + number)
                    .filter(name -> Partitions.of(name) == partition)
                    .findFirst()
                    .orElseThrow())
            .toList();

    private final Table figures =
            new Table().row("EVENT", "POOLS OF EACH", "ALL POOLS ASSIGN AFTER", "AND ANSWER AFTER");
    private int rounds;

    TakeoverBenchmark(BenchmarkStack stack) {
        this.stack = stack;
    }

    Table measure() throws IOException {
        stack.start("gateway", "admission", "forecast").awaitStart();
        List<ServicesJvm> allocators = List.of(stack.start(ALLOCATORS.get(0)), stack.start(ALLOCATORS.get(1)));
        AdminClient user = stack.user("gateway");
        FakeHosts hosts = FakeHosts.join(stack, pools, HOSTS_IN_POOL);
        Map<String, String> waiting = new HashMap<>();
        for (String pool : pools) {
            user.call("PUT", "/v1/queues/" + pool, "{\"pool\": \"" + pool + "\"}");
            for (int host = 0; host < HOSTS_IN_POOL; host++) {
                user.submit(AdminClient.job(pool + host, pool, FakeHost.GPUS - 1));
                hosts.awaitStart(pool + host);
            }
            waiting.put(pool, user.submit(AdminClient.job("queued", pool, FakeHost.GPUS)));
        }
        for (int dying = 0; dying < allocators.size(); dying++) {
            Polling.until("both allocators lead", () -> shares().equals(List.of(4L, 4L)));
            time("both up", user, hosts, waiting);
            allocators.get(dying).kill();
            time("kill -9 " + ALLOCATORS.get(dying), user, hosts, waiting);
            if (dying == 0) {
                stack.start(ALLOCATORS.get(dying));
            }
        }
        long running =
                stack.count("select count(*) from admission.job where state = 'RUNNING' and spec not like '%brief%'");
        if (running != (long) pools.size() * HOSTS_IN_POOL) {
            throw new IllegalStateException("only " + running + " of the long jobs still run");
        }
        return figures;
    }

    private void time(String event, AdminClient user, FakeHosts hosts, Map<String, String> waiting) {
        long start = System.nanoTime();
        String prefix = FakeHosts.BRIEF + "-" + ++rounds + "-";
        pools.forEach(pool -> user.submit(AdminClient.job(prefix + pool, pool, 1)));
        long assigned = pools.stream()
                .mapToLong(pool -> hosts.awaitStart(prefix + pool))
                .max()
                .orElseThrow();
        Polling.until(
                "every pool answers",
                () -> user.get("/v1/hosts").path("items").size() == pools.size() * HOSTS_IN_POOL
                        && waiting.entrySet().stream().allMatch(job -> answers(user, job.getKey(), job.getValue())));
        figures.row(
                event,
                shares(),
                "%.1f s".formatted((assigned - start) / 1e9),
                "%.1f s".formatted(Polling.secondsSince(start)));
    }

    /** Its grid, a host, a waiting job's expected start, and a dry run. */
    private static boolean answers(AdminClient user, String pool, String waitingJob) {
        return user.get("/v1/grid?pool=" + pool).path("hosts").size() == HOSTS_IN_POOL
                && user.get("/v1/hosts/" + pool + "-host-0")
                        .path("pool")
                        .asString()
                        .equals(pool)
                && user.get("/v1/jobs/" + waitingJob).hasNonNull("expectedStart")
                && Json.MAPPER
                        .readTree(user.call("POST", "/v1/jobs?dryRun=true", AdminClient.job("dry", pool, 1)))
                        .hasNonNull("expectedStart");
    }

    private List<Long> shares() {
        return ALLOCATORS.stream()
                .map(allocator ->
                        stack.count("select count(*) from allocator.leader where url = '" + stack.url(allocator) + "'"))
                .toList();
    }
}
