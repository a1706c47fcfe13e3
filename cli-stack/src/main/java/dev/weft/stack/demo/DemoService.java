package dev.weft.stack.demo;

import dev.weft.cli.demo.GreetingServer;
import dev.weft.client.command.WeftClient;
import dev.weft.client.console.CommandException;
import dev.weft.client.console.HostShape;
import dev.weft.contracts.api.Names;
import dev.weft.scheduling.pool.Times;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.slf4j.LoggerFactory;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/** A service that may take half the pool, with a day of traffic every few minutes, and spot jobs that fill the rest. */
public record DemoService(HostShape pool) {
    public static final String NAME = "demo-chat";
    public static final Duration DAY = Duration.ofMinutes(5);

    private static final String QUEUE = "demo";

    /** A smaller pool has no room for a service that grows beside the demo's jobs. */
    private static final int MIN_POOL_GPUS = 4;

    private static final int MAX_REPLICAS = 4;
    private static final double RATE_PER_REPLICA = 3;
    private static final double RATE_AT_NIGHT = 0.5;
    private static final Duration TRAFFIC_DURATION = Duration.ofHours(1);
    private static final Duration DAWN = Duration.ofSeconds(30);
    private static final int SPOT_SECONDS = 1800;

    private static final String SPOT_SCRIPT = """
        step=$(cat "$WEFT_CHECKPOINT_DIR/step" 2>/dev/null || echo 0)
        echo "attempt $WEFT_ATTEMPT starts at step $step"
        while [ "$step" -lt %d ]; do
          sleep 1; step=$((step + 1))
          if [ -e "$WEFT_CHECKPOINT_REQUEST" ]; then
            echo "$step" > "$WEFT_CHECKPOINT_DIR/step"; echo "saved step $step"; rm "$WEFT_CHECKPOINT_REQUEST"
          fi
        done""".formatted(SPOT_SECONDS);

    public boolean fits() {
        return gpus() >= MIN_POOL_GPUS;
    }

    /** The hosts that are left to on-demand jobs at the service's peak. */
    public HostShape hostsLeftForJobs() {
        if (!fits()) {
            return pool;
        }
        return pool.hosts() > 1
                ? new HostShape(pool.hosts() / 2, pool.gpusPerHost())
                : new HostShape(1, pool.gpusPerHost() / 2);
    }

    /**
     * Creates a queue for the demo's jobs, capped at {@link #hostsLeftForJobs}, and returns its name. The cap is needed
     * because the scheduler reserves nothing for a service that has had no traffic yet.
     */
    public String createJobQueue(WeftClient api) {
        if (!fits()) {
            return Names.DEFAULT_QUEUE;
        }
        api.putQueue(
                QUEUE,
                Map.of(
                        "maxGpus",
                        hostsLeftForJobs().hosts() * hostsLeftForJobs().gpusPerHost()));
        return QUEUE;
    }

    private int gpus() {
        return pool.hosts() * pool.gpusPerHost();
    }

    private int width() {
        return Integer.highestOneBit(Math.max(1, Math.min(pool.gpusPerHost(), gpus() / (2 * MAX_REPLICAS))));
    }

    private int maxReplicas() {
        return Math.min(MAX_REPLICAS, gpus() / 2 / width());
    }

    /** {@code address} is where this machine's hosts are reached. */
    public void put(WeftClient api, String address) {
        api.putService(
                NAME,
                Map.of(
                        "command",
                        GreetingServer.command(address, "Hello"),
                        "gpusPerReplica",
                        width(),
                        "maxReplicas",
                        maxReplicas(),
                        "requestsPerSecondPerReplica",
                        RATE_PER_REPLICA));
    }

    public List<Map<String, Object>> spotJobs() {
        return IntStream.rangeClosed(1, 2 * maxReplicas())
                .mapToObj(number -> Map.<String, Object>of(
                        "name",
                        "sweep-" + number,
                        "labels",
                        Map.of("demo", "true"),
                        "command",
                        List.of("sh", "-c", SPOT_SCRIPT),
                        "gpus",
                        width(),
                        "priority",
                        1,
                        "class",
                        "spot",
                        "checkpoint",
                        Map.of("mode", "cooperative"),
                        "gpuHours",
                        Times.hours(Duration.ofSeconds(SPOT_SECONDS)) * width()))
                .toList();
    }

    /** The request rate: low for half of the demo's day, and peaking at a rate that needs most replicas. */
    double rateAt(Duration time) {
        double sun = Math.sin(2 * Math.PI * time.minus(DAWN).toMillis() / DAY.toMillis());
        return RATE_AT_NIGHT + Math.max(0, sun) * RATE_PER_REPLICA * (maxReplicas() - 1);
    }

    /** Calls the service through the proxy, in the background, for an hour or until this process ends. */
    public void sendTraffic(WeftClient api) {
        var daemons = new CustomizableThreadFactory("weft-demo-");
        daemons.setDaemon(true);
        ExecutorService callers = Executors.newCachedThreadPool(daemons);
        callers.execute(() -> {
            long start = System.nanoTime();
            for (Duration time = Duration.ZERO;
                    time.compareTo(TRAFFIC_DURATION) < 0;
                    time = Duration.ofNanos(System.nanoTime() - start)) {
                callers.execute(() -> call(api));
                LockSupport.parkNanos((long) (TimeUnit.SECONDS.toNanos(1) / rateAt(time)));
            }
        });
    }

    private static void call(WeftClient api) {
        try {
            api.callService(NAME, "/");
        } catch (CommandException failure) {
            LoggerFactory.getLogger(DemoService.class).debug("a request of the demo failed", failure);
        }
    }
}
