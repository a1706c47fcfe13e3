package dev.weft.allocator.pool.services;

import dev.weft.contracts.api.GridView;
import dev.weft.contracts.bus.DemandForecast;
import dev.weft.contracts.bus.Message;
import dev.weft.contracts.bus.ServiceDefined;
import dev.weft.contracts.bus.ServiceDeleted;
import dev.weft.contracts.bus.ServiceEndpoints;
import dev.weft.contracts.bus.SetVersion;
import dev.weft.contracts.bus.TrafficCounted;
import dev.weft.contracts.jobs.JobSpec;
import dev.weft.contracts.jobs.Reason;
import dev.weft.contracts.services.LiveServiceStatus;
import dev.weft.contracts.services.ReplicaId;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Manages a pool's services. Their messages are passed to it one by one, and {@link #step} then acts once for all of
 * them.
 */
public final class ServiceManager {
    private final ReplicaJobs jobs;
    private final long epoch;
    private final InstantSource clock;
    private final Map<String, ManagedService> byName = new TreeMap<>();
    private final Map<String, ServiceRecord> stored = new HashMap<>();

    /** What must be stored and sent, in the transaction of the pool's other changes. */
    public record Changes(List<ServiceRecord> records, List<Message> messages) {}

    public ServiceManager(List<ServiceRecord> records, ReplicaJobs jobs, long epoch, InstantSource clock) {
        this.jobs = jobs;
        this.epoch = epoch;
        this.clock = clock;
        for (ServiceRecord record : records) {
            stored.put(record.name(), record);
            byName.put(record.name(), new ManagedService(record, jobs, epoch, clock.instant()));
        }
    }

    /**
     * Ignores a message that is not about a service. Traffic counts and forecasts for an unknown service are dropped
     * too, since their senders soon send new ones.
     */
    public void handle(Message message) {
        Instant now = clock.instant();
        if (message instanceof ServiceDefined defined) {
            byName.computeIfAbsent(defined.service(), name -> new ManagedService(first(defined), jobs, epoch, now))
                    .define(defined);
        } else if (message instanceof ServiceDeleted deletion) {
            find(deletion.service()).ifPresent(service -> service.delete(deletion, now));
        } else if (message instanceof TrafficCounted count) {
            find(count.service()).ifPresent(service -> service.traffic().add(count, now));
        } else if (message instanceof DemandForecast forecast) {
            find(forecast.service()).ifPresent(service -> service.autoscaler().setForecast(forecast));
        }
    }

    /**
     * Tells the service of a replica that a host reported in its history after a restore.
     *
     * @param running what it runs, unless it has ended
     */
    public void found(ReplicaId id, @Nullable JobSpec running) {
        find(id.service()).ifPresent(service -> service.found(id, running));
    }

    private static ServiceRecord first(ServiceDefined defined) {
        var none =
                new ServiceEndpoints(defined.pool(), defined.service(), SetVersion.NONE, false, List.of(), List.of());
        return new ServiceRecord(
                defined.revision(), false, RolloutState.of(defined), 0, 0, List.of(), List.of(), null, none, List.of());
    }

    public Changes step(boolean allHostsReported) {
        Map<String, ReplicaJobs.Failure> failures = jobs.takeFailures();
        var changes = new Changes(new ArrayList<>(), new ArrayList<>());
        for (ManagedService service : byName.values()) {
            service.step(failures, allHostsReported, clock.instant());
            ServiceRecord record = service.record();
            ServiceRecord before = stored.put(record.name(), record);
            if (!record.equals(before)) {
                changes.records().add(record);
            }
            if (before == null || !record.endpoints().equals(before.endpoints())) {
                changes.messages().add(record.endpoints());
            }
        }
        return changes;
    }

    /**
     * Leaves out the services that are deleted, or are not this pool's.
     *
     * @param whyNotRunning the scheduler's or the host's reason for a replica that has not been launched
     */
    public List<LiveServiceStatus> now(Collection<String> names, Function<String, Optional<Reason>> whyNotRunning) {
        return names.stream()
                .flatMap(name -> find(name).stream())
                .filter(service -> !service.record().deleted())
                .map(service -> new ServiceStatus(service, clock.instant()).now(whyNotRunning))
                .toList();
    }

    /**
     * The services for the grid, with figures for {@code steps} steps from {@code start}. A deleted service is shown
     * while it has replicas.
     */
    public List<GridView.Service> inGrid(
            Instant start, Duration step, int steps, Function<String, List<Integer>> gpusOf) {
        return byName.values().stream()
                .filter(service -> !service.record().deleted()
                        || !service.observeReplicas().isEmpty())
                .map(service -> ServiceGrid.of(service, start, step, steps, gpusOf))
                .toList();
    }

    public List<ServiceLoad> loads() {
        return byName.values().stream()
                .filter(service -> !service.record().deleted())
                .map(service -> ServiceLoad.of(service, clock.instant()))
                .toList();
    }

    private Optional<ManagedService> find(String name) {
        return Optional.ofNullable(byName.get(name));
    }
}
