package dev.weft.executor.bus;

import dev.weft.contracts.bus.HostReport;
import dev.weft.executor.hosts.ManagedHost;
import dev.weft.executor.work.Reconciler;
import java.net.URI;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/**
 * Sends each host's report on every change and as a heartbeat, on its own thread. A host has at most one report in
 * flight, so a broker outage does not build up a backlog of stale reports.
 */
@SuppressWarnings("FutureReturnValueIgnored") // A report that fails is replaced by the next heartbeat.
public final class HostReporter implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(HostReporter.class);

    private final ScheduledExecutorService thread = new ScheduledThreadPoolExecutor(
            1, new CustomizableThreadFactory("weft-reporter-"), new ThreadPoolExecutor.DiscardPolicy());
    private final Set<ManagedHost> due = ConcurrentHashMap.newKeySet();
    private final Set<ManagedHost> inFlight = new HashSet<>();
    private final MessageSender sender;
    private final String pool;
    private final String url;
    private final boolean pretend;
    private boolean failing;

    public HostReporter(MessageSender sender, String pool, String url, boolean pretend) {
        this.sender = sender;
        this.pool = pool;
        this.url = url;
        this.pretend = pretend;
    }

    public void startHeartbeats(List<ManagedHost> hosts) {
        thread.scheduleWithFixedDelay(
                () -> hosts.forEach(this::report), 0, HostReport.HEARTBEAT.toMillis(), TimeUnit.MILLISECONDS);
    }

    /** Schedules a report, without blocking. */
    public void report(ManagedHost host) {
        if (due.add(host)) {
            thread.execute(() -> sendIfDue(host));
        }
    }

    @Override
    public void close() {
        thread.shutdownNow();
    }

    private void sendIfDue(ManagedHost host) {
        if (inFlight.contains(host) || !due.remove(host)) {
            return;
        }
        Reconciler.Snapshot work = host.snapshot();
        HostReport report = new HostReport(
                pool,
                host.name(),
                url,
                host.address().orElseGet(() -> URI.create(url).getHost()),
                host.firstPort(),
                host.drivers(),
                pretend,
                work.journalId(),
                work.applied(),
                host.gpus(),
                work.attempts(),
                host.storage(),
                null,
                work.history(),
                host.capacity());
        inFlight.add(host);
        sender.send(report).whenCompleteAsync((result, failure) -> sent(host, failure), thread);
    }

    private void sent(ManagedHost host, @Nullable Throwable failure) {
        if (failure != null && !failing) {
            LOG.warn("Reports are not getting through; work runs on meanwhile: {}", failure.toString());
        }
        failing = failure != null;
        inFlight.remove(host);
        sendIfDue(host);
    }
}
