package dev.weft.executor.hosts;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The settings that all hosts of an executor share.
 *
 * @param address null to use the host in the executor's URL
 * @param firstPort null to find free ports
 * @param checkpointGrace the default for jobs that set none
 * @param toleratedProcesses programs that may use a GPU without taking it out of use
 */
public record HostSettings(
        @Nullable String address,
        @Nullable Integer firstPort,
        Duration checkpointGrace,
        List<String> toleratedProcesses) {
    public static final HostSettings DEFAULTS = new HostSettings(null, null, Duration.ofMinutes(2), List.of());
}
