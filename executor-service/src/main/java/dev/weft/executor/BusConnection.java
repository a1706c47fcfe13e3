package dev.weft.executor;

import dev.weft.executor.bus.ControlPlaneLink;
import dev.weft.executor.bus.HostReporter;
import dev.weft.executor.hosts.ManagedHosts;
import java.net.URI;
import org.jspecify.annotations.Nullable;
import org.springframework.context.SmartLifecycle;
import org.springframework.core.env.Environment;
import org.springframework.stereotype.Component;

/**
 * Connects the hosts to the control plane. It starts after the web server, because reports include that server's port.
 */
@Component
class BusConnection implements SmartLifecycle {
    private final ExecutorSettings settings;
    private final ManagedHosts hosts;
    private final ControlPlaneLink link;
    private final Environment environment;
    private @Nullable HostReporter running;

    BusConnection(ExecutorSettings settings, ManagedHosts hosts, ControlPlaneLink link, Environment environment) {
        this.settings = settings;
        this.hosts = hosts;
        this.link = link;
        this.environment = environment;
    }

    @Override
    public synchronized void start() {
        String url = settings.url(
                environment.getProperty("server.address", ""),
                environment.getRequiredProperty("local.server.port", Integer.class));
        HostReporter reporter = new HostReporter(link.sender(), settings.pool(), url, settings.pretend());
        hosts.all().forEach(host -> host.start(() -> reporter.report(host)));
        reporter.startHeartbeats(hosts.all());
        link.open(hosts, URI.create(url));
        running = reporter;
    }

    @Override
    public synchronized void stop() {
        if (running != null) {
            link.disconnect();
            running.close();
            running = null;
        }
    }

    @Override
    public synchronized boolean isRunning() {
        return running != null;
    }
}
