package dev.weft.admission.jobs;

import dev.weft.admission.events.EventFeed;
import dev.weft.admission.events.EventLog;
import dev.weft.admission.webhooks.WebhookOutbox;
import dev.weft.contracts.jobs.JobEvent;
import dev.weft.contracts.jobs.JobState;
import dev.weft.platform.Worker;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.springframework.stereotype.Component;
import org.springframework.transaction.support.TransactionTemplate;

/**
 * Reacts to jobs' changes of state. In one transaction it numbers them for streams and webhooks, and releases or cancels
 * the jobs that depend on them. Those changes are events too, so a failure travels down a chain of dependencies. It
 * also releases the jobs whose time has come, and announces those that stay held.
 */
@Component
class DependencyReleaser extends Worker {
    /** How soon it notices changes that it was not woken for: plain submissions, and another instance's. */
    private static final Duration POLL_INTERVAL = Duration.ofSeconds(1);

    private static final Duration PRUNE_INTERVAL = Duration.ofMinutes(1);

    private final EventLog log;
    private final EventFeed feed;
    private final WebhookOutbox webhooks;
    private final Dependencies dependencies;
    private final TimedReleases timed;
    private final JobArrays arrays;
    private final HoldAnnouncer announcer;
    private final QueueChooser chooser;
    private final TransactionTemplate transactions;
    private Instant nextPrune = Instant.MIN;

    DependencyReleaser(
            EventLog log,
            EventFeed feed,
            WebhookOutbox webhooks,
            Dependencies dependencies,
            TimedReleases timed,
            JobArrays arrays,
            HoldAnnouncer announcer,
            QueueChooser chooser,
            TransactionTemplate transactions) {
        super("admission-sequel");
        this.log = log;
        this.feed = feed;
        this.webhooks = webhooks;
        this.dependencies = dependencies;
        this.timed = timed;
        this.arrays = arrays;
        this.announcer = announcer;
        this.chooser = chooser;
        this.transactions = transactions;
    }

    @Override
    protected void wake() {
        log.announce();
    }

    @Override
    protected void round() throws InterruptedException {
        Optional<Instant> nextRelease = timed.next();
        log.awaitChanges(nextRelease
                .map(time -> Duration.between(Instant.now(), time).plusMillis(1))
                .filter(left -> left.compareTo(POLL_INTERVAL) < 0)
                .orElse(POLL_INTERVAL));
        boolean timeHasCome = nextRelease.filter(Instant.now()::isAfter).isPresent();
        if (timeHasCome || log.hasUnnumbered() || announcer.hasDue()) {
            transactions.executeWithoutResult(status -> {
                List<JobEvent> events = log.numberSome();
                follow(events);
                if (timeHasCome) {
                    timed.releaseSome(Instant.now()).forEach(arrays::update);
                }
                announcer.announceSome();
                webhooks.add(events);
                log.announceOnCommit();
            });
            chooser.jobsChanged();
        }
        feed.reached(log.range().latest());
        Instant now = Instant.now();
        if (now.isAfter(nextPrune)) {
            nextPrune = log.prune(now) ? now : now.plus(PRUNE_INTERVAL);
        }
    }

    private void follow(List<JobEvent> numbered) {
        List<JobEvent> events = numbered.stream().filter(JobEvent::changesState).toList();
        if (events.isEmpty()) {
            return;
        }
        Set<String> touched = new LinkedHashSet<>(dependencies.follow(events));
        for (JobEvent event : events) {
            if (event.arrayId() != null) {
                touched.add(event.arrayId());
            }
        }
        touched.addAll(arrays.among(events.stream()
                .filter(event -> event.state() == JobState.STOPPING)
                .map(JobEvent::jobId)
                .toList()));
        touched.forEach(arrays::update);
    }
}
