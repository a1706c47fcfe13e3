package dev.weft.admission.queues;

import static java.util.Objects.requireNonNull;

import dev.weft.contracts.api.Names;
import dev.weft.contracts.bus.PoolRules;
import dev.weft.contracts.sharing.PoolSpec;
import dev.weft.contracts.sharing.PoolView;
import dev.weft.contracts.sharing.QueueSpec;
import dev.weft.contracts.sharing.QueueView;
import dev.weft.platform.outbox.Outbox;
import dev.weft.platform.web.ApiException;
import java.util.List;
import java.util.Optional;
import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

/** Changes queues and pools, one change at a time, and sends the allocator the whole rules of each pool that changed. */
@Service
@Transactional
public class SharingUpdates {
    /** A pool's rules are one record on the bus. */
    private static final int MAX_QUEUES_IN_POOL = 1000;

    private final QueueTable queues;
    private final QueueWebhooks webhooks;
    private final PoolTable pools;
    private final List<QueueContents> tenants;
    private final Overbooking overbooking;
    private final JdbcTemplate jdbc;
    private final Outbox outbox;

    SharingUpdates(
            QueueTable queues,
            QueueWebhooks webhooks,
            PoolTable pools,
            List<QueueContents> tenants,
            Overbooking overbooking,
            JdbcTemplate jdbc,
            Outbox outbox) {
        this.queues = queues;
        this.webhooks = webhooks;
        this.pools = pools;
        this.tenants = tenants;
        this.overbooking = overbooking;
        this.jdbc = jdbc;
        this.outbox = outbox;
    }

    /** A host may join a pool that nobody has put. The pool then has the default settings. */
    public void ensurePool(String name) {
        if (!pools.exists(name)) {
            lockPools();
            if (!pools.exists(name)) {
                putPool(name, PoolSpec.defaults());
            }
        }
    }

    /** Sends a pool's rules although they have not changed. */
    public void publishAgain(String pool) {
        lockPools();
        publish(pool);
    }

    PoolView putPool(String name, PoolSpec spec) {
        lockPools();
        pools.save(name, spec);
        PoolView pool = pool(name);
        if (pool.hosts() > 0 && spec.largeJobHosts() > pool.hosts()) {
            throw refusal(
                    "too_many_hosts",
                    "largeJobHosts is %d, and pool %s has %d hosts".formatted(spec.largeJobHosts(), name, pool.hosts()),
                    "largeJobHosts");
        }
        publish(name);
        return new PoolView(name, pool.spec(), pool.hosts(), pool.gpus(), overbooking.warning(name, null));
    }

    void deletePool(String name) {
        lockPools();
        int hosts = pool(name).hosts();
        List<String> inPool = queues.inPool(name).stream().map(QueueView::name).toList();
        if (name.equals(Names.DEFAULT_POOL)) {
            throw conflict("pool_in_use", "the pool default cannot be deleted");
        } else if (hosts > 0 || !inPool.isEmpty()) {
            throw conflict(
                    "pool_in_use",
                    "pool %s still has %s"
                            .formatted(name, hosts > 0 ? "hosts: " + hosts : "queues: " + String.join(", ", inPool)));
        }
        pools.delete(name);
        publish(name);
    }

    QueueView putQueue(String name, QueueSpec spec) {
        lockPools();
        PoolView pool = pools.find(spec.pool())
                .orElseThrow(() -> refusal("no_such_pool", "there is no pool " + spec.pool(), "pool"));
        Optional<QueueSpec> before = queues.lock(name);
        Optional<String> left = before.map(QueueSpec::pool).filter(old -> !old.equals(spec.pool()));
        if (left.isPresent()) {
            requireUnused(
                    name, tenants.stream().filter(QueueContents::needsThePool).toList(), "moved to another pool");
        }
        int guaranteedBefore =
                left.isPresent() ? 0 : before.map(QueueSpec::guaranteedGpus).orElse(0);
        checkPoolCanHold(name, spec, pool, spec.guaranteedGpus() > guaranteedBefore);
        queues.save(name, spec);
        webhooks.set(name, spec.webhook());
        left.ifPresent(this::publish);
        publish(spec.pool());
        return new QueueView(name, spec, overbooking.warning(spec.pool(), name));
    }

    /**
     * Only a guarantee that rises is checked against the pool's size, so that after a pool has shrunk, its guarantees
     * can be lowered one queue at a time.
     */
    private void checkPoolCanHold(String name, QueueSpec spec, PoolView pool, boolean guaranteeRises) {
        List<QueueView> others = queues.inPool(pool.name()).stream()
                .filter(other -> !other.name().equals(name))
                .toList();
        if (others.size() >= MAX_QUEUES_IN_POOL) {
            throw refusal("too_many_queues", "a pool may have at most " + MAX_QUEUES_IN_POOL + " queues", "pool");
        }
        long promised = others.stream()
                .mapToLong(other -> other.spec().guaranteedGpus())
                .sum();
        if (guaranteeRises && pool.hosts() > 0 && promised + spec.guaranteedGpus() > pool.gpus()) {
            throw refusal(
                    "too_many_gpus",
                    "guaranteedGpus is %d, and pool %s has %d GPUs, of which other queues are guaranteed %d"
                            .formatted(spec.guaranteedGpus(), pool.name(), pool.gpus(), promised),
                    "guaranteedGpus");
        }
    }

    void deleteQueue(String name) {
        lockPools();
        QueueSpec queue = queues.lock(name).orElseThrow(() -> missing("queue", name));
        if (name.equals(Names.DEFAULT_QUEUE)) {
            throw conflict("queue_in_use", "the queue default cannot be deleted");
        }
        requireUnused(name, tenants, "deleted");
        queues.delete(name);
        publish(queue.pool());
    }

    private static void requireUnused(String name, List<QueueContents> tenants, String change) {
        List<String> uses =
                tenants.stream().flatMap(tenant -> tenant.in(name).stream()).toList();
        if (!uses.isEmpty()) {
            throw conflict(
                    "queue_in_use",
                    "the queue %s cannot be %s while it has %s".formatted(name, change, String.join(" and ", uses)));
        }
    }

    private PoolView pool(String name) {
        return pools.find(name).orElseThrow(() -> missing("pool", name));
    }

    /** Locks out other changes, and not readers. Revisions therefore rise in the order of their commits. */
    private void lockPools() {
        jdbc.execute("lock table pool in share row exclusive mode");
    }

    private void publish(String name) {
        Optional<PoolView> pool = pools.find(name);
        outbox.add(List.of(new PoolRules(
                name,
                requireNonNull(jdbc.queryForObject("select nextval('rules_revision')", Long.class)),
                pool.isEmpty(),
                pool.map(found -> found.spec().largeJobHosts()).orElse(0),
                queues.inPool(name).stream().map(SharingUpdates::share).toList(),
                pool.map(found -> found.spec().contiguous()).orElse(true))));
    }

    private static PoolRules.Share share(QueueView queue) {
        QueueSpec spec = queue.spec();
        return new PoolRules.Share(
                queue.name(),
                spec.guaranteedGpus(),
                spec.maxGpus(),
                spec.maxGpusPerUser(),
                spec.weight(),
                spec.reclaimWithin(),
                spec.strict(),
                spec.maxPriority());
    }

    static ApiException missing(String kind, String name) {
        return new ApiException(HttpStatus.NOT_FOUND, "no_such_" + kind, "there is no " + kind + " " + name);
    }

    private static ApiException refusal(String code, String detail, String field) {
        return new ApiException(HttpStatus.UNPROCESSABLE_CONTENT, code, detail, field);
    }

    private static ApiException conflict(String code, String detail) {
        return new ApiException(HttpStatus.CONFLICT, code, detail);
    }
}
