package dev.weft.admission.services;

import static java.util.Objects.requireNonNullElse;

import dev.weft.admission.bundles.StoredBundles;
import dev.weft.admission.fleet.Fleet;
import dev.weft.admission.jobs.Dependencies;
import dev.weft.admission.jobs.DependencyStatus;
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
    private final Dependencies dependencies;
    private final Outbox outbox;

    ServiceUpdates(
            ServiceRows rows,
            QueueTable queues,
            SecretBindings secrets,
            StoredBundles bundles,
            Fleet fleet,
            Dependencies dependencies,
            Outbox outbox) {
        this.rows = rows;
        this.queues = queues;
        this.secrets = secrets;
        this.bundles = bundles;
        this.fleet = fleet;
        this.dependencies = dependencies;
        this.outbox = outbox;
    }

    @Transactional
    Row put(String name, ServiceRequest asked, Caller caller) {
        Row row = rows.lock(name);
        ServiceSpec spec = row.visible()
                .map(stored -> asked.replacing(stored.current().spec()))
                .orElse(asked.spec());
        ServiceDefined next = nextRevision(row, spec, caller, false);
        return holdOrRollOut(row, next, now(), asked.after(), dependencies.check(asked.after(), List.of()));
    }

    /** Rolls the held revision out if its last job has succeeded, and gives it up if one has not. */
    @Transactional
    void followDependencies(String name) {
        Row row = rows.lock(name);
        HeldRevision held = row.held();
        if (held != null && held.waits()) {
            var unused = holdOrRollOut(
                    row, held.next(), held.putAt(), held.after(), dependencies.checkAgain(held.waitsFor()));
        }
    }

    private Row holdOrRollOut(
            Row row, ServiceDefined next, Instant putAt, List<String> after, DependencyStatus status) {
        return HeldRevision.of(next, putAt, after, status)
                .map(held -> save(row.holding(held)))
                .orElseGet(() -> rollOut(row, next));
    }

    /** This takes the place of any held revision. */
    private Row rollOut(Row row, ServiceDefined next) {
        StoredService before = row.definition();
        StoredService definition = before == null ? StoredService.of(next, now()) : before.changedTo(next, now());
        outbox.add(List.of(next));
        return save(new Row(row.name(), next.revision(), definition, row.endpoints(), null));
    }

    private Row save(Row row) {
        rows.save(row);
        return row;
    }

    private static Instant now() {
        return Instant.now().truncatedTo(ChronoUnit.MILLIS);
    }

    @Transactional
    Row rollBack(String name, Caller caller) {
        Row row = rows.lock(name);
        ServiceSpec previous = owned(row, caller).previous();
        if (row.definition() != null && row.held() != null && !row.held().waits()) {
            // As after any failed rollout, the spec to go back to is the one that still serves.
            return save(row.holding(null));
        }
        if (previous == null) {
            throw new ApiException(
                    HttpStatus.CONFLICT,
                    "nothing_to_roll_back",
                    "the service " + name + " has no earlier spec to go back to");
        }
        return rollOut(row, nextRevision(row, previous, caller, true));
    }

    /** Checks the spec and binds its secrets. A service that an admin changes stays its owner's, and runs as before. */
    private ServiceDefined nextRevision(Row row, ServiceSpec spec, Caller caller, boolean isRollback) {
        StoredService before = row.visible().isEmpty() ? null : owned(row, caller);
        QueueSpec queue = queues.usedBy(caller, spec.queue());
        if (before != null
                && row.definition() != null
                && !before.current().pool().equals(queue.pool())) {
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
        return defined;
    }

    private int gpusOfOthers(String name, String queue) {
        return rows.lockQueue(queue).stream()
                .filter(other -> !other.name().equals(name))
                .mapToInt(other -> other.mostGpusIn(queue))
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
        rows.save(new Row(name, deletion.revision(), null, null, null));
        if (row.definition() != null) {
            outbox.add(List.of(deletion));
        }
    }

    public void record(ServiceEndpoints endpoints) {
        Row row = rows.lock(endpoints.service());
        StoredService definition = row.definition();
        if (definition != null
                && definition.current().pool().equals(endpoints.pool())
                && (row.endpoints() == null || row.endpoints().version().isBefore(endpoints.version()))) {
            rows.save(new Row(row.name(), row.revision(), definition.after(endpoints), endpoints, row.held()));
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
                .flatMap(Row::visible)
                .filter(definition -> definition.createdIn() == createdIn)
                .isPresent();
    }

    private static StoredService owned(Row row, Caller caller) {
        StoredService definition = row.visible().orElseThrow(() -> noSuchService(row.name()));
        caller.checkActsFor(definition.current().user(), "the service " + row.name());
        return definition;
    }

    static ApiException noSuchService(String name) {
        return new ApiException(HttpStatus.NOT_FOUND, "no_such_service", "there is no service " + name);
    }
}
