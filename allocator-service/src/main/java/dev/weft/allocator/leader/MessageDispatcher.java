package dev.weft.allocator.leader;

import static java.util.Objects.requireNonNull;

import dev.weft.allocator.pool.Pool;
import dev.weft.allocator.pool.jobs.JobForecast;
import dev.weft.allocator.store.EarlyMessages;
import dev.weft.allocator.store.StoredPools;
import dev.weft.contracts.bus.DeadlineChanged;
import dev.weft.contracts.bus.GatewayHeartbeat;
import dev.weft.contracts.bus.HostOrder;
import dev.weft.contracts.bus.HostReport;
import dev.weft.contracts.bus.JobCancelled;
import dev.weft.contracts.bus.JobEstimated;
import dev.weft.contracts.bus.JobHeld;
import dev.weft.contracts.bus.JobSubmitted;
import dev.weft.contracts.bus.Message;
import dev.weft.contracts.bus.PoolRules;
import dev.weft.contracts.bus.PriorityChanged;
import dev.weft.contracts.bus.TimeLimitRequested;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Passes one batch of messages to their pools. Topics have no order between them, so it also handles {@link EarlyMessages}.
 */
final class MessageDispatcher {
    private final PartitionPools pools;
    private final StoredPools store;
    private final List<EarlyMessages> used = new ArrayList<>();
    private final List<EarlyMessages> early = new ArrayList<>();

    MessageDispatcher(PartitionPools pools, StoredPools store) {
        this.pools = pools;
        this.store = store;
    }

    /** {@code fresh} is false while a new leader reads the messages that piled up before it started. */
    void dispatch(List<Message> messages, boolean fresh) {
        hold(Message.among(messages, JobHeld.class));
        submit(messages);
        for (Message message : messages) {
            Pool pool = pools.get(message.key());
            if (message instanceof HostReport report) {
                pool.hosts().report(report, fresh);
            } else if (message instanceof GatewayHeartbeat heartbeat) {
                pool.hosts().heartbeat(heartbeat);
            } else if (message instanceof HostOrder order) {
                pool.hosts().apply(order);
            } else if (message instanceof PoolRules rules) {
                pool.apply(rules);
            } else if (message instanceof PriorityChanged change) {
                pool.apply(change);
            } else if (message instanceof DeadlineChanged change) {
                pool.apply(change);
            } else if (message instanceof TimeLimitRequested request) {
                pool.apply(request);
            } else if (message instanceof JobCancelled cancel) {
                pool.cancelHeld(cancel.jobId());
                applyOrKeep(pool, new EarlyMessages(cancel.jobId(), true, null));
            } else if (message instanceof JobEstimated estimated) {
                var forecast = new JobForecast(estimated.estimate(), estimated.curve(), estimated.revision());
                applyOrKeep(pool, new EarlyMessages(estimated.jobId(), false, forecast));
            } else {
                pool.services().handle(message);
            }
        }
    }

    /**
     * Adds the held jobs, except those that an earlier batch released or cancelled. This comes first, so that a release
     * or a cancellation in this batch ends the hold.
     */
    private void hold(List<JobHeld> announced) {
        if (announced.isEmpty()) {
            return;
        }
        List<String> ids = announced.stream().map(JobHeld::jobId).toList();
        Set<String> endedHolds = new HashSet<>(store.known(ids));
        Map<String, EarlyMessages> stored =
                store.earlyNews(ids).stream().collect(Collectors.toMap(EarlyMessages::jobId, news -> news));
        stored.values().stream().filter(EarlyMessages::cancelled).forEach(news -> endedHolds.add(news.jobId()));
        for (JobHeld job : announced) {
            if (!endedHolds.contains(job.jobId())) {
                Pool pool = pools.get(job.key());
                pool.hold(job);
                Optional.ofNullable(stored.get(job.jobId())).ifPresent(news -> news.applyTo(pool));
            }
        }
    }

    /** Adds the batch's new jobs, and applies the cancellations and estimates that arrived before them. */
    private void submit(List<Message> messages) {
        Map<String, JobSubmitted> submissions = new LinkedHashMap<>();
        for (Message message : messages) {
            if (message instanceof JobSubmitted submission) {
                submissions.putIfAbsent(submission.jobId(), submission);
            }
        }
        if (submissions.isEmpty()) {
            return;
        }
        submissions.keySet().removeAll(store.known(submissions.keySet()));
        submissions.values().forEach(submission -> pools.get(submission.pool()).submit(submission));
        List<EarlyMessages> stored = store.earlyNews(submissions.keySet());
        stored.forEach(news -> news.applyTo(
                pools.get(requireNonNull(submissions.get(news.jobId())).pool())));
        used.addAll(stored);
    }

    private void applyOrKeep(Pool pool, EarlyMessages news) {
        boolean has = pool.has(news.jobId());
        news.applyTo(pool);
        if (!has) {
            early.add(news);
        }
    }

    boolean hasEarlyNewsToStore() {
        return !early.isEmpty();
    }

    /** Call this inside the lease's transaction, after the pools have been saved. */
    void storeEarlyNews() {
        store.forget(used);
        store.keep(early);
    }
}
