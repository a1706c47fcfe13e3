package dev.weft.admission.services;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.weft.admission.bundles.StoredBundles;
import dev.weft.admission.fleet.Fleet;
import dev.weft.admission.queues.QueueTable;
import dev.weft.admission.secrets.SecretBindings;
import dev.weft.admission.services.ServiceRows.Row;
import dev.weft.contracts.bus.ServiceDefined;
import dev.weft.contracts.bus.ServiceDeleted;
import dev.weft.contracts.bus.ServiceEndpoints;
import dev.weft.contracts.jobs.RunAs;
import dev.weft.contracts.services.ServiceRequest;
import dev.weft.contracts.services.ServiceSpec;
import dev.weft.contracts.sharing.QueueSpec;
import dev.weft.platform.outbox.Outbox;
import dev.weft.platform.web.ApiException;
import dev.weft.platform.web.Caller;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Component;
import org.springframework.transaction.annotation.Transactional;

/** Changes services: each change is stored with its message to the allocator, in one transaction. */
@Component
public class ServiceUpdates {
    private final ServiceRows rows;
    private final QueueTable queues;
    private final SecretBindings secrets;
    private final StoredBundles bundles;
    private final Fleet fleet;
    private final Outbox outbox;

    ServiceUpdates(
            ServiceRows rows,
            QueueTable queues,
            SecretBindings secrets,
            StoredBundles bundles,
            Fleet fleet,
            Outbox outbox) {
        this.rows = rows;
        this.queues = queues;
        this.secrets = secrets;
        this.bundles = bundles;
        this.fleet = fleet;
        this.outbox = outbox;
    }

    @Transactional
    Row put(String name, ServiceRequest asked, Caller caller) {
        Row row = rows.lock(name);
        StoredService stored = row.definition();
        return define(
                row,
                stored == null ? asked.spec() : asked.replacing(stored.current().spec()),
                caller,
                false);
    }

    @Transactional
    Row rollBack(String name, Caller caller) {
        Row row = rows.lock(name);
        ServiceSpec previous = owned(row, caller).previous();
        if (previous == null) {
            throw new ApiException(
                    HttpStatus.CONFLICT,
                    "nothing_to_roll_back",
                    "the service " + name + " has no earlier spec to go back to");
        }
        return define(row, previous, caller, true);
    }

    /** A service that an admin changes stays its owner's, and runs as before. */
    private Row define(Row row, ServiceSpec spec, Caller caller, boolean isRollback) {
        StoredService before = row.definition() == null ? null : owned(row, caller);
        QueueSpec queue = queues.usedBy(caller, spec.queue());
        if (before != null && !before.current().pool().equals(queue.pool())) {
            throw new ApiException(
                    HttpStatus.CONFLICT,
                    "other_pool",
                    "the service %s is in pool %s, and the queue %s in %s: delete the service first"
                            .formatted(row.name(), before.current().pool(), spec.queue(), queue.pool()),
                    "queue");
        }
        ServiceLimits.check(spec, queue, gpusOfOthers(row.name(), spec.queue()), fleet.sizes(queue.pool()));
        String owner = before == null ? caller.user() : before.current().user();
        RunAs runAs = before == null || owner.equals(caller.user())
                ? caller.runAs()
                : before.current().runAs();
        boolean byAdmin = (before == null || owner.equals(caller.user()))
                ? caller.isAdmin()
                : before.current().submitter().admin();
        var defined = new ServiceDefined(queue.pool(), row.name(), row.revision() + 1, owner, runAs, spec, byAdmin);
        bundles.check(spec.launch(), owner);
        bindSecrets(defined, before, caller, isRollback);
        Instant now = Instant.now().truncatedTo(ChronoUnit.MILLIS);
        var next = new Row(
                row.name(),
                defined.revision(),
                before == null ? StoredService.of(defined, now) : before.changedTo(defined, now),
                row.endpoints());
        rows.save(next);
        outbox.add(List.of(defined));
        return next;
    }

    private int gpusOfOthers(String name, String queue) {
        return rows.lockQueue(queue).stream()
                .filter(other -> !other.name().equals(name))
                .mapToInt(other -> ServiceLimits.mostGpus(
                        requireNonNull(other.definition()).current().spec()))
                .sum();
    }

    /**
     * A secret's name keeps referring to the same owner's secret through a rollback or an admin's change. Only a put by
     * the service's owner resolves it anew.
     */
    private void bindSecrets(ServiceDefined next, @Nullable StoredService before, Caller caller, boolean isRollback) {
        if (before != null && isRollback) {
            secrets.bind(next, next.spec().launch().secretNames(), requireNonNullElse(before.previousIn(), 0L));
        } else if (before != null
                && !next.user().equals(caller.user())
                && next.spec().queue().equals(before.current().spec().queue())) {
            secrets.bind(
                    next,
                    before.current().spec().launch().secretNames(),
                    before.current().revision());
        } else {
            secrets.bind(next, List.of(), 0);
        }
    }

    @Transactional
    void delete(String name, Caller caller) {
        Row row = rows.lock(name);
        var deletion = new ServiceDeleted(owned(row, caller).current().pool(), name, row.revision() + 1);
        rows.save(new Row(name, deletion.revision(), null, null));
        outbox.add(List.of(deletion));
    }

    public void record(ServiceEndpoints endpoints) {
        Row row = rows.lock(endpoints.service());
        StoredService definition = row.definition();
        if (definition != null
                && definition.current().pool().equals(endpoints.pool())
                && (row.endpoints() == null || row.endpoints().version().isBefore(endpoints.version()))) {
            rows.save(new Row(row.name(), row.revision(), definition.after(endpoints), endpoints));
        }
    }

    /** The first revision of the service, if the caller may look into it. */
    public long createdIn(String name, Caller caller) {
        return owned(rows.find(name).orElseThrow(() -> noSuchService(name)), caller)
                .createdIn();
    }

    /** Whether the service that was created in this revision is still there. */
    public boolean exists(String name, long createdIn) {
        return rows.find(name)
                .map(Row::definition)
                .filter(definition -> definition.createdIn() == createdIn)
                .isPresent();
    }

    private static StoredService owned(Row row, Caller caller) {
        StoredService definition = row.definition();
        if (definition == null) {
            throw noSuchService(row.name());
        }
        caller.checkActsFor(definition.current().user(), "the service " + row.name());
        return definition;
    }

    static ApiException noSuchService(String name) {
        return new ApiException(HttpStatus.NOT_FOUND, "no_such_service", "there is no service " + name);
    }
}
