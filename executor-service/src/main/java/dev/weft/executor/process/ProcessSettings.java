package dev.weft.executor.process;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How process jobs run.
 *
 * @param allowed whether new ones may start; running ones are supervised either way
 * @param stopGrace the time from SIGTERM to SIGKILL
 * @param logLimitBytes how much of an attempt's log is kept
 * @param hidden paths that no job may see, in addition to the executor's own folders
 * @param hosts how many hosts share the machine's memory
 * @param cgroup the delegated cgroup under which each attempt gets its own, if there is one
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
