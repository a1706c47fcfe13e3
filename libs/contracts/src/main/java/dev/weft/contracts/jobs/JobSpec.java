package dev.weft.contracts.jobs;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An accepted job's description, with the defaults filled in.
 *
 * @param image absent for a process on the host
 * @param imagePullSecret the name of a secret that holds the registry's credentials
 * @param command empty to run the image's own
 * @param secretEnv for each variable, the name of the secret that gives its value
 * @param gpuHours the owner's own figure for the work, if given
 * @param retries how often it is started again after it fails or is lost
 * @param features what drives the job's cost: numbers and strings, as {@link Features} names them
 */
public record JobSpec(
        String name,
        JobType type,
        String queue,
        Map<String, String> labels,
        @Nullable String image,
        @Nullable String imagePullSecret,
        List<String> command,
        @Nullable String workdir,
        Map<String, String> env,
        Map<String, String> secretEnv,
        List<Mount> mounts,
        GpuRequest gpus,
        GpuIds gpuIds,
        int priority,
        @JsonProperty("class") JobClass jobClass,
        @Nullable Checkpoint checkpoint,
        Isolation isolation,
        @Nullable Double gpuHours,
        @Nullable Duration timeLimit,
        int retries,
        Map<String, Object> features) {
    public JobSpec {
        requireNonNull(name, "name");
        requireNonNull(type, "type");
        requireNonNull(queue, "queue");
        requireNonNull(gpus, "gpus");
        requireNonNull(gpuIds, "gpuIds");
        requireNonNull(env, "env");
        requireNonNull(secretEnv, "secretEnv");
        requireNonNull(isolation, "isolation");
        command = List.copyOf(command);
        mounts = List.copyOf(mounts);
    }

    /** The names of the secrets that its launch needs. */
    public List<String> secretNames() {
        return Stream.concat(secretEnv.values().stream(), Stream.ofNullable(imagePullSecret))
                .distinct()
                .toList();
    }

    /** With the two fields whose defaults are its queue's. */
    public JobSpec with(int priority, @Nullable Duration timeLimit) {
        return with(env, priority, timeLimit);
    }

    public JobSpec withVariables(Map<String, String> more) {
        Map<String, String> all = new TreeMap<>(env);
        all.putAll(more);
        return with(all, priority, timeLimit);
    }

    public JobSpec withoutSecrets() {
        return new JobSpec(
                name,
                type,
                queue,
                labels,
                image,
                null,
                command,
                workdir,
                env,
                Map.of(),
                mounts,
                gpus,
                gpuIds,
                priority,
                jobClass,
                checkpoint,
                isolation,
                gpuHours,
                timeLimit,
                retries,
                features);
    }

    private JobSpec with(Map<String, String> env, int priority, @Nullable Duration timeLimit) {
        return new JobSpec(
                name,
                type,
                queue,
                labels,
                image,
                imagePullSecret,
                command,
                workdir,
                env,
                secretEnv,
                mounts,
                gpus,
                gpuIds,
                priority,
                jobClass,
                checkpoint,
                isolation,
                gpuHours,
                timeLimit,
                retries,
                features);
    }

    /** Whether it saves when asked. */
    public boolean cooperates() {
        return checkpoint != null && checkpoint.mode() == Checkpoint.Mode.COOPERATIVE;
    }
}
