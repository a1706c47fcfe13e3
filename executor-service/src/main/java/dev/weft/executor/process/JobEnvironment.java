package dev.weft.executor.process;

import dev.weft.executor.sandbox.SandboxMountPlanner;
import dev.weft.executor.work.JobVariables;
import dev.weft.executor.work.LaunchPlan;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The variables that a process job starts with. */
final class JobEnvironment {
    /** Marks every process of one attempt on one host, so that processes that leave its session can still be found. */
    static final String MARKER = "WEFT_RUN_ID";

    static final String MEMORY_SHARE = "WEFT_MEMORY_BYTES";

    static final String DEFAULT_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

    private static final List<String> INHERITED = List.of("PATH", "LANG", "LC_ALL", "TZ", "LD_LIBRARY_PATH");

    /** Inherited only by a job that runs as the executor's user. */
    private static final List<String> PERSONAL = List.of("HOME", "USER", "LOGNAME", "TMPDIR");

    private JobEnvironment() {}

    /**
     * Merges, with later ones winning: defaults, a few of the executor's variables, the spec's, and Weft's own.
     *
     * @param renumbered whether the job sees only its own GPUs, which CUDA then numbers from 0
     */
    static Map<String, String> of(
            LaunchPlan launch, Map<String, String> executors, String runId, boolean renumbered, long memoryShare) {
        JobIdentity identity = JobIdentity.of(launch.assignment());
        Map<String, String> variables = new LinkedHashMap<>();
        variables.put("PATH", DEFAULT_PATH);
        Stream.concat(INHERITED.stream(), identity.user() != null ? Stream.empty() : PERSONAL.stream())
                .filter(executors::containsKey)
                .forEach(name -> variables.put(name, executors.get(name)));
        if (identity.restricted()) {
            variables.put(
                    "HOME", SandboxMountPlanner.PRIVATE_FOLDERS.resolve("home").toString());
            variables.put(
                    "TMPDIR", SandboxMountPlanner.PRIVATE_FOLDERS.resolve("tmp").toString());
        }
        String uuids = String.join(",", launch.assignment().gpus());
        String cudaDevices = switch (launch.assignment().spec().launch().gpuIds()) {
            case UUID -> uuids;
            case INDEX -> numbers(launch.gpuIndexes(), renumbered);
        };
        variables.putAll(JobVariables.of(launch, launch.places(), cudaDevices, uuids, List.of()));
        variables.put(MEMORY_SHARE, Long.toString(memoryShare));
        variables.put(MARKER, runId);
        return variables;
    }

    private static String numbers(List<Integer> onHost, boolean renumbered) {
        return onHost.stream()
                .map(index -> renumbered
                        ? onHost.stream().filter(other -> other < index).count()
                        : index.longValue())
                .map(String::valueOf)
                .collect(Collectors.joining(","));
    }
}
