package dev.weft.admission.spec;

import static dev.weft.admission.spec.Field.MAX_LABEL_CHARS;
import static dev.weft.admission.spec.Field.MAX_NAME_CHARS;

import dev.weft.contracts.api.Names;
import dev.weft.contracts.jobs.Estimate;
import dev.weft.contracts.jobs.GpuIds;
import dev.weft.contracts.jobs.GpuRequest;
import dev.weft.contracts.jobs.Isolation;
import dev.weft.contracts.jobs.JobClass;
import dev.weft.contracts.jobs.JobSpec;
import dev.weft.contracts.jobs.JobType;
import dev.weft.scheduling.model.Problem;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reads the body of {@code POST /v1/jobs}, and fills in the defaults. */
public final class SpecReader {
    static final int MAX_GPUS = 1 << 20;
    static final Duration MAX_TIME_LIMIT = Duration.ofDays(3650);
    private static final int DEFAULT_PRIORITY = 5;
    private static final int MAX_RETRIES = 100;
    private static final int MAX_ARRAY_JOBS = 1000;

    private static final Set<String> FIELDS = Stream.concat(
                    Stream.of(
                            "name",
                            "type",
                            "queue",
                            "labels",
                            "checkpoint",
                            "isolation",
                            "retries",
                            "after",
                            "array",
                            "gpus",
                            "gpuIds",
                            "priority",
                            "class",
                            "gpuHours",
                            "timeLimit",
                            "features"),
                    LaunchFields.NAMES.stream())
            .collect(Collectors.toUnmodifiableSet());

    private SpecReader() {}

    public static JobRequest read(InputStream body) throws IOException {
        return read(body, Names.DEFAULT_QUEUE);
    }

    public static JobRequest read(InputStream body, String defaultQueue) throws IOException {
        Field job = Field.ofBody(body, "{\"command\": [\"nvidia-smi\"]}");
        return new JobRequest(
                spec(job, defaultQueue),
                job.get("priority").isPresent(),
                job.get("after").map(SpecReader::after).orElse(List.of()),
                job.get("array").map(SpecReader::array).orElse(null));
    }

    /** Reads the body of {@code PUT /v1/jobs/ID/priority}. */
    public static int readPriority(InputStream body) throws IOException {
        Field change = Field.ofBody(body, "{\"priority\": 8}");
        change.allowOnly(Set.of("priority"));
        return change.require("priority").integer(1, Problem.TOP_PRIORITY);
    }

    private static JobSpec spec(Field job, String defaultQueue) {
        job.allowOnly(FIELDS);
        LaunchFields launch = LaunchFields.read(job);
        JobType type = job.get("type").map(name -> name.choice(JobType.class)).orElse(JobType.TRAINING);
        JobClass jobClass =
                job.get("class").map(name -> name.choice(JobClass.class)).orElse(JobClass.ON_DEMAND);
        return new JobSpec(
                job.get("name").map(name -> name.label(MAX_NAME_CHARS)).orElseGet(() -> nameOf(launch)),
                type,
                job.get("queue").map(queue -> queue.label(MAX_NAME_CHARS)).orElse(defaultQueue),
                job.get("labels")
                        .map(labels -> labels.entries(MAX_NAME_CHARS, value -> value.text(MAX_LABEL_CHARS)))
                        .orElse(Map.of()),
                launch.image(),
                launch.imagePullSecret(),
                launch.command(),
                launch.workdir(),
                launch.env(),
                launch.secretEnv(),
                launch.mounts(),
                job.get("gpus").map(SpecReader::gpus).orElse(GpuRequest.exactly(1)),
                job.get("gpuIds").map(ids -> ids.choice(GpuIds.class)).orElse(GpuIds.INDEX),
                job.get("priority")
                        .map(priority -> priority.integer(1, Problem.TOP_PRIORITY))
                        .orElse(DEFAULT_PRIORITY),
                jobClass,
                CheckpointReader.read(job, jobClass),
                job.get("isolation").map(kind -> kind.choice(Isolation.class)).orElse(Isolation.SHARED),
                job.get("gpuHours")
                        .map(hours -> hours.positive(Estimate.MAX_GPU_HOURS))
                        .orElse(null),
                job.get("timeLimit")
                        .map(limit -> limit.duration(MAX_TIME_LIMIT))
                        .orElse(null),
                job.get("retries").map(count -> count.integer(0, MAX_RETRIES)).orElse(0),
                job.get("features")
                        .map(features -> FeatureReader.read(features, type))
                        .orElse(Map.of()));
    }

    private static List<String> after(Field field) {
        return field.items("an array of jobs' ids").stream()
                .map(id -> id.label(MAX_NAME_CHARS))
                .distinct()
                .toList();
    }

    private static JobRequest.Copies array(Field field) {
        field.allowOnly(Set.of("count", "maxRunning"));
        return new JobRequest.Copies(
                field.require("count").integer(1, MAX_ARRAY_JOBS),
                field.get("maxRunning")
                        .map(most -> most.integer(1, MAX_ARRAY_JOBS))
                        .orElse(null));
    }

    private static String nameOf(LaunchFields launch) {
        String base = launch.baseName();
        return base.isBlank() || base.length() > MAX_NAME_CHARS ? "job" : base;
    }

    private static GpuRequest gpus(Field field) {
        if (!field.json().isObject()) {
            return GpuRequest.exactly(field.integer(1, MAX_GPUS));
        }
        field.allowOnly(Set.of("min", "max"));
        int min = field.require("min").integer(1, MAX_GPUS);
        return new GpuRequest(min, field.require("max").integer(min, MAX_GPUS));
    }
}
