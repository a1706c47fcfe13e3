package dev.weft.stack.up;

import dev.weft.client.command.WeftClient;
import dev.weft.client.console.HostShape;
import dev.weft.contracts.jobs.GpuRequest;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.JobType;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;

/**
 * A few minutes of mixed jobs, sized to fill the hosts in {@code pool}. They are shell loops, which hold their GPUs but
 * do not use them.
 */
record DemoJobs(HostShape pool) {
    static final String FIRST = "pretrain";
    static final String FAILING = "quantize-broken";
    static final String WAITING = "wide";

    private static final Duration START_LIMIT = Duration.ofSeconds(5);
    private static final Duration POLL = Duration.ofMillis(50);
    private static final int STEP_SECONDS = 5;
    private static final double SECONDS_PER_HOUR = 3600;

    private static final String SCRIPT = """
            steps=$((%s / %d))
            echo "running on $WEFT_GPU_COUNT GPUs: $CUDA_VISIBLE_DEVICES"
            step=0
            while [ "$step" -lt "$steps" ]; do sleep %2$d; step=$((step + 1)); echo "step $step of $steps"; done
            %s""";

    /** A job that takes {@code seconds} on its minimum number of GPUs, and half as long on twice as many. */
    record Job(String name, JobType type, GpuRequest gpus, int priority, int seconds) {
        Map<String, Object> body(String queue) {
            int gpuSeconds = seconds * gpus.min();
            String duration = gpus.min() == gpus.max() ? Integer.toString(seconds) : gpuSeconds + " / WEFT_GPU_COUNT";
            String ending = name.equals(FAILING) ? "echo 'failing on purpose' >&2; exit 3" : "echo done";
            return Map.of(
                    "name",
                    name,
                    "type",
                    type,
                    "queue",
                    queue,
                    "labels",
                    Map.of("demo", "true"),
                    "command",
                    List.of("sh", "-c", SCRIPT.formatted(duration, STEP_SECONDS, ending)),
                    "gpus",
                    gpus,
                    "priority",
                    priority,
                    "gpuHours",
                    gpuSeconds / SECONDS_PER_HOUR,
                    "timeLimit",
                    Duration.ofSeconds(seconds * 3L / 2).toString());
        }
    }

    /**
     * The first job takes half the pool, so the job that needs the whole pool must wait and claim GPUs as they are
     * freed.
     */
    List<Job> jobs() {
        int perHost = pool.gpusPerHost();
        int halfHost = Math.max(1, perHost / 2);
        int halfPool = pool.hosts() > 1 ? pool.hosts() / 2 * perHost : halfHost;
        int widest = Integer.highestOneBit(Math.max(perHost / 4, Math.min(2, perHost)));
        var quarterHost = GpuRequest.exactly(Math.max(1, perHost / 4));
        return List.of(
                new Job(FIRST, JobType.TRAINING, GpuRequest.exactly(halfPool), 8, 180),
                new Job("finetune", JobType.TRAINING, new GpuRequest(Math.max(1, widest / 2), widest), 6, 240),
                new Job(FAILING, JobType.QUANTIZATION, GpuRequest.exactly(1), 5, 15),
                new Job("embed-corpus", JobType.BATCH_INFERENCE, quarterHost, 4, 90),
                new Job(WAITING, JobType.TRAINING, GpuRequest.exactly(pool.hosts() * perHost), 7, 60),
                new Job("quantize-awq", JobType.QUANTIZATION, GpuRequest.exactly(1), 3, 45),
                new Job("evaluate", JobType.BATCH_INFERENCE, quarterHost, 2, 300));
    }

    /** Gives each job's id by its name. */
    Map<String, String> submitTo(WeftClient api, String queue) {
        Map<String, String> ids = new LinkedHashMap<>();
        for (Job job : jobs()) {
            String id = api.submit(job.body(queue)).id();
            ids.put(job.name(), id);
            if (job.name().equals(FIRST)) {
                awaitPlacement(api, id);
            }
        }
        return ids;
    }

    /** If the scheduler saw all the jobs in one cycle, it might start the wide job first, and nothing would wait. */
    private static void awaitPlacement(WeftClient api, String id) {
        long start = System.nanoTime();
        while (api.get(id).state() == JobState.QUEUED && System.nanoTime() - start < START_LIMIT.toNanos()) {
            LockSupport.parkNanos(POLL.toNanos());
        }
    }
}
