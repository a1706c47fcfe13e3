package dev.weft.executor;

import dev.weft.executor.container.ContainerSettings;
import dev.weft.executor.container.Containers;
import dev.weft.executor.disk.DataFolder;
import dev.weft.executor.disk.FolderLock;
import dev.weft.executor.exec.Sessions;
import dev.weft.executor.gpus.NvidiaSmi;
import dev.weft.executor.hosts.Hosts;
import dev.weft.executor.logs.Upkeep;
import dev.weft.executor.process.Supervisor;
import dev.weft.executor.work.Secrets;
import java.io.IOException;
import java.nio.file.Path;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Wires the data folder and the hosts. */
@Configuration(proxyBeanMethods = false)
@EnableConfigurationProperties({ExecutorSettings.class, ContainerSettings.class})
class ExecutorSetup {
    @Bean
    DataFolder dataFolder(ExecutorSettings settings) {
        return new DataFolder(Path.of(settings.data()), Path.of(settings.scratch()), Path.of(settings.checkpoints()));
    }

    @Bean
    FolderLock folderLock(DataFolder data) throws IOException {
        return FolderLock.take(data);
    }

    @Bean(initMethod = "start")
    Upkeep upkeep(ExecutorSettings settings, DataFolder data, Hosts hosts, Supervisor supervisor) {
        return new Upkeep(
                data,
                hosts,
                supervisor,
                new Upkeep.Retention(
                        settings.attemptRetention(),
                        settings.checkpointRetention(),
                        settings.unusedCheckpointRetention()));
    }

    @Bean
    HealthIndicator disks(Hosts hosts) {
        return hosts.disks()::health;
    }

    @Bean
    Sessions sessions(DataFolder data, Hosts hosts) {
        return new Sessions(data, hosts.containers(), Sessions.CALLER_GONE_AFTER);
    }

    @Bean
    Hosts hosts(
            ExecutorSettings settings,
            ContainerSettings engine,
            DataFolder data,
            Supervisor supervisor,
            Secrets secrets)
            throws IOException {
        Containers containers = Containers.open(data, engine, settings.stopGrace(), System.getenv());
        Hosts hosts = new Hosts(data, supervisor, containers, secrets, settings.forHosts());
        if (settings.pretendHosts() == 1 && settings.name() != null) {
            hosts.addPretend(settings.name(), settings.pretendGpus());
        } else if (settings.pretend()) {
            hosts.addPretend(settings.pretendHosts(), settings.pretendGpus());
        } else {
            hosts.addReal(settings.hostName(), new NvidiaSmi(data));
        }
        return hosts;
    }
}
