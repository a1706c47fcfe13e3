package dev.weft.executor.process;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How process jobs run.
 *
 * @param allowed whether new ones may start; those that run are looked after either way
 * @param stopGrace from SIGTERM to SIGKILL
 * @param logLimitBytes how much of an attempt's log is kept
 * @param hidden what no job may see, beside the executor's own folders
 * @param hosts how many hosts divide the machine's memory among them
 * @param cgroup where each attempt gets a cgroup, if one is delegated to the executor
 * @param machine the folder that holds dev, proc and sys, in which the GPUs' device files are found
 */
public record ProcessSettings(
        boolean allowed,
        Duration stopGrace,
        long logLimitBytes,
        List<Path> hidden,
        int hosts,
        @Nullable Path cgroup,
        Path machine) {
    public ProcessSettings(boolean allowed, Duration stopGrace, long logLimitBytes) {
        this(allowed, stopGrace, logLimitBytes, List.of(), 1, null, Path.of("/"));
    }
}
