package dev.weft.forecast.hours;

import dev.weft.contracts.bus.JobEstimated;
import dev.weft.forecasting.hours.EstimateRenewal;
import dev.weft.forecasting.hours.EstimateRenewal.Renewed;
import dev.weft.platform.inbox.Lease;
import dev.weft.platform.outbox.Outbox;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * Renews the estimates of one partition's queued jobs. After a restart or a failed transaction it is rebuilt from the
 * stored jobs, and renews them all once, because it cannot know which renewals were pending.
 */
final class QueuedJobEstimates {
    /** This and the next constant bound the work, however fast jobs end and however many different workloads wait. */
    private static final Duration RENEW_EVERY = Duration.ofSeconds(1);

    private static final int WORKLOADS_PER_RENEWAL = 100;

    private final Lease lease;
    private final JobStore jobs;
    private final Outbox outbox;
    private final Function<String, PoolEstimator> estimates;
    private final Map<String, EstimateRenewal<String>> pools = new HashMap<>();
    private long nextRenewalNanos = System.nanoTime();

    /** {@code estimates} gives a pool's estimator, with all that has been learned so far. */
    QueuedJobEstimates(Lease lease, JobStore jobs, Outbox outbox, Function<String, PoolEstimator> estimates) {
        this.lease = lease;
        this.jobs = jobs;
        this.outbox = outbox;
        this.estimates = estimates;
        jobs.queuedIn(lease.partition()).forEach(job -> of(job.pool()).queued(job.id(), job.workload(), null));
    }

    int partition() {
        return lease.partition();
    }

    EstimateRenewal<String> of(String pool) {
        return pools.computeIfAbsent(pool, name -> new EstimateRenewal<>());
    }

    void renewIfDue() {
        if (System.nanoTime() - nextRenewalNanos < 0) {
            return;
        }
        pools.forEach((pool, renewal) -> {
            if (renewal.isPending()) {
                List<Renewed<String>> renewed = renewal.renew(estimates.apply(pool)::predict, WORKLOADS_PER_RENEWAL);
                if (!renewed.isEmpty()) {
                    lease.commit(() -> publish(pool, renewed));
                }
                nextRenewalNanos = System.nanoTime() + RENEW_EVERY.toNanos();
            }
        });
    }

    private void publish(String pool, List<Renewed<String>> renewed) {
        Map<String, Long> revisions = jobs.nextRevisions(
                renewed.stream().flatMap(group -> group.jobs().stream()).toList());
        outbox.add(renewed.stream()
                .flatMap(group -> group.jobs().stream()
                        .filter(revisions::containsKey)
                        .map(id -> new JobEstimated(
                                pool,
                                id,
                                PoolEstimator.toEstimate(group.workload(), group.prediction()),
                                group.prediction().curve(),
                                revisions.getOrDefault(id, 0L))))
                .toList());
    }
}
