package dev.weft.executor;

import dev.weft.executor.container.ContainerSettings;
import dev.weft.executor.disk.ExecutorFolders;
import dev.weft.executor.hosts.ManagedHosts;
import dev.weft.executor.memory.DelegatedCgroup;
import dev.weft.executor.memory.FreeMemory;
import dev.weft.executor.memory.MemoryGuard;
import dev.weft.executor.process.AttemptFolder;
import dev.weft.executor.process.AttemptMemory;
import dev.weft.executor.process.Supervisor;
import dev.weft.executor.sandbox.HiddenPaths;
import dev.weft.executor.sandbox.PrivatePaths;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.DependsOn;
import org.springframework.core.env.Environment;

/** Wires the supervisor and sandboxes of process jobs, and the memory guard. */
@Configuration(proxyBeanMethods = false)
class ProcessSetup {
    private static final Logger LOG = LoggerFactory.getLogger(ProcessSetup.class);
    private static final Path MACHINE = Path.of("/");

    /** Includes other services' key files, because services on one machine often share their settings. */
    private static final List<String> KEY_FILE_SETTINGS = List.of(
            "weft.inner-token-file",
            "weft.metrics-token-file",
            "weft.kafka-config-file",
            "weft.database-password-file",
            "weft.join.credential-file",
            "weft.gateway.admin-token-file",
            "weft.admission.secrets-key-file",
            "weft.tls.key-file");

    /** @param commands the private paths of the {@code weft} command, when the executor runs inside it */
    @Bean
    @DependsOn("folderLock")
    Supervisor supervisor(
            ExecutorSettings settings,
            ContainerSettings engine,
            ExecutorFolders data,
            Environment properties,
            ObjectProvider<PrivatePaths> commands)
            throws IOException {
        Map<String, String> environment = new HashMap<>(System.getenv());
        environment.putIfAbsent("HOME", System.getProperty("user.home"));
        List<Path> weftPaths = Stream.of(
                        Stream.of(data.root(), data.scratchRoot(), data.checkpointRoot()),
                        commands.stream().flatMap(command -> command.paths().stream()),
                        KEY_FILE_SETTINGS.stream()
                                .map(name -> properties.getProperty(name, ""))
                                .filter(file -> !file.isBlank())
                                .map(Path::of),
                        HiddenPaths.socket(engine.engine()))
                .flatMap(paths -> paths)
                .toList();
        new PrivatePaths(weftPaths).publish(data.root().resolve("hosts"), environment);
        List<Path> hidden = Stream.concat(
                        weftPaths.stream(), settings.hiddenPaths().stream().map(Path::of))
                .toList();
        Path cgroup = settings.processJobs() ? DelegatedCgroup.take(MACHINE).orElse(null) : null;
        var supervisor = new Supervisor(data, settings.forProcesses(hidden, cgroup), environment);
        try {
            if (settings.processJobs() && supervisor.whyNoSandbox().isEmpty()) {
                LOG.info("Process jobs run in sandboxes");
            }
        } catch (IOException failure) {
            LOG.warn("A sandbox cannot be tried before the first launch: {}", failure.toString());
        }
        return supervisor;
    }

    @Bean(initMethod = "start")
    MemoryGuard memoryGuard(ExecutorFolders data, ManagedHosts hosts) {
        return new MemoryGuard(
                new FreeMemory(MACHINE),
                () -> hosts.all().stream()
                        .flatMap(host -> host.snapshot().attempts().stream()
                                .filter(work -> work.startedAt() != null && work.end() == null)
                                .map(work -> new AttemptMemory(new AttemptFolder(data, host.name(), work.id()))))
                        .toList());
    }
}
