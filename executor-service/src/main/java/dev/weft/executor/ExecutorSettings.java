package dev.weft.executor;

import dev.weft.contracts.api.Addresses;
import dev.weft.contracts.bus.HostReport;
import dev.weft.executor.hosts.HostSettings;
import dev.weft.executor.process.ProcessSettings;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.util.unit.DataSize;

/** The settings under {@code weft.executor}, which docs/settings.md lists. */
@ConfigurationProperties("weft.executor")
record ExecutorSettings(
        String data,
        String pool,
        @Nullable String name,
        @Nullable String url,
        int pretendHosts,
        int pretendGpus,
        boolean cpuOnly,
        Duration stopGrace,
        boolean processJobs,
        @Nullable String address,
        @Nullable Integer firstPort,
        String scratch,
        String checkpoints,
        @Nullable Duration checkpointGrace,
        DataSize logLimit,
        Duration attemptRetention,
        Duration checkpointRetention,
        Duration unusedCheckpointRetention,
        @DefaultValue List<String> hiddenPaths,
        @DefaultValue List<String> toleratedGpuProcesses) {
    ExecutorSettings {
        if (pretendHosts < 0) {
            throw new IllegalArgumentException("weft.executor.pretend-hosts must not be negative");
        }
        if (pretendHosts > 0 && (pretendGpus < 1 || pretendGpus > HostReport.MAX_GPUS)) {
            throw new IllegalArgumentException("weft.executor.pretend-gpus must be from 1 to " + HostReport.MAX_GPUS);
        }
        if (pretendHosts > 0 && cpuOnly) {
            throw new IllegalArgumentException("weft.executor.cpu-only cannot be set for pretend hosts");
        }
        if (logLimit.toMegabytes() < 1) {
            throw new IllegalArgumentException("weft.executor.log-limit must be at least 1MB");
        }
        if (attemptRetention.toMinutes() < 1 || checkpointRetention.toMinutes() < 1) {
            throw new IllegalArgumentException(
                    "weft.executor.attempt-retention and checkpoint-retention must be at least 1m");
        }
        if (unusedCheckpointRetention.toDays() < 1) {
            throw new IllegalArgumentException("weft.executor.unused-checkpoint-retention must be at least 1d");
        }
        if (!hiddenPaths.stream().allMatch(path -> path.matches("/+[^/].*"))) {
            throw new IllegalArgumentException("weft.executor.hidden-paths must list absolute paths other than /");
        }
        if (stopGrace.isNegative()) {
            throw new IllegalArgumentException("weft.executor.stop-grace must not be negative");
        }
    }

    HostSettings forHosts() {
        Duration grace = checkpointGrace == null ? HostSettings.DEFAULTS.checkpointGrace() : checkpointGrace;
        return new HostSettings(address, firstPort, grace, toleratedGpuProcesses);
    }

    ProcessSettings forProcesses(List<Path> hidden, @Nullable Path cgroup) {
        return new ProcessSettings(
                processJobs, stopGrace, logLimit.toBytes(), hidden, Math.max(1, pretendHosts), cgroup, Path.of("/"));
    }

    boolean pretend() {
        return pretendHosts > 0;
    }

    String hostName() {
        return name != null ? name : machineName();
    }

    /**
     * Returns the URL by which other services reach the executor. If it listens on every address, the URL has the
     * machine's name.
     */
    String url(String address, int port) {
        if (url != null) {
            return url;
        }
        String host = List.of("", "0.0.0.0", "::").contains(address) ? machineName() : address;
        return "http://" + Addresses.authority(host, port);
    }

    /**
     * Reads the name from the kernel, because {@code InetAddress.getLocalHost} fails for a name that does not resolve.
     */
    private static String machineName() {
        try {
            return Files.readString(Path.of("/proc/sys/kernel/hostname")).strip();
        } catch (IOException failure) {
            throw new UncheckedIOException("cannot read the machine's name; set weft.executor.name", failure);
        }
    }
}
