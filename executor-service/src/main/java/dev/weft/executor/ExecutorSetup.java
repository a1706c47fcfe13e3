package dev.weft.executor;

import dev.weft.executor.container.ContainerSettings;
import dev.weft.executor.container.Containers;
import dev.weft.executor.disk.ExecutorFolders;
import dev.weft.executor.disk.ExecutorLock;
import dev.weft.executor.exec.HostExecSessions;
import dev.weft.executor.gpus.NvidiaSmi;
import dev.weft.executor.hosts.ManagedHosts;
import dev.weft.executor.logs.DiskCleaner;
import dev.weft.executor.process.Supervisor;
import dev.weft.executor.work.SecretSource;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Wires the data folder and the hosts. */
@Configuration(proxyBeanMethods = false)
@EnableConfigurationProperties({ExecutorSettings.class, ContainerSettings.class})
class ExecutorSetup {
    @Bean
    ExecutorFolders dataFolder(ExecutorSettings settings) {
        return new ExecutorFolders(
                Path.of(settings.data()), Path.of(settings.scratch()), Path.of(settings.checkpoints()));
    }

    @Bean
    ExecutorLock folderLock(ExecutorFolders data) throws IOException {
        return ExecutorLock.take(data);
    }

    @Bean(initMethod = "start")
    DiskCleaner diskCleaner(
            ExecutorSettings settings, ExecutorFolders data, ManagedHosts hosts, Supervisor supervisor) {
        return new DiskCleaner(
                data,
                hosts,
                supervisor,
                new DiskCleaner.Retention(
                        settings.attemptRetention(),
                        settings.checkpointRetention(),
                        settings.unusedCheckpointRetention()));
    }

    @Bean
    HealthIndicator disks(ManagedHosts hosts) {
        return hosts.disks()::health;
    }

    @Bean
    HostExecSessions sessions(ExecutorFolders data, ManagedHosts hosts) {
        return new HostExecSessions(data, hosts.containers(), HostExecSessions.CALLER_GONE_AFTER);
    }

    @Bean
    ManagedHosts hosts(
            ExecutorSettings settings,
            ContainerSettings engine,
            ExecutorFolders data,
            Supervisor supervisor,
            SecretSource secrets)
            throws IOException {
        Containers containers = Containers.open(data, engine, settings.stopGrace(), System.getenv());
        ManagedHosts hosts = new ManagedHosts(data, supervisor, containers, secrets, settings.forHosts());
        if (settings.pretendHosts() == 1 && settings.name() != null) {
            hosts.addPretend(List.of(settings.name()), settings.pretendGpus());
        } else if (settings.pretend()) {
            hosts.addPretend(settings.pretendHosts(), settings.pretendGpus());
        } else if (settings.cpuOnly()) {
            hosts.addCpuOnly(settings.hostName());
        } else {
            hosts.addReal(settings.hostName(), new NvidiaSmi(data));
        }
        return hosts;
    }
}
