package dev.weft.allocator.pool.monitoring;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.weft.allocator.pool.hosts.HostObservations;
import dev.weft.allocator.pool.hosts.HostObservations.SecondExecutor;
import dev.weft.allocator.pool.hosts.HostRecord;
import dev.weft.allocator.pool.hosts.HostUpkeep;
import dev.weft.allocator.pool.hosts.SilenceLimits;
import dev.weft.allocator.pool.jobs.CheckpointTiming;
import dev.weft.allocator.pool.jobs.LaunchedAttempt;
import dev.weft.allocator.pool.jobs.TrackedJob;
import dev.weft.allocator.pool.records.HostRegistry;
import dev.weft.allocator.pool.records.PoolRecords;
import dev.weft.allocator.pool.records.TrackedHost;
import dev.weft.allocator.pool.restore.RestoreRecovery;
import dev.weft.allocator.pool.scheduler.SchedulerView;
import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.bus.GatewayHeartbeat;
import dev.weft.contracts.bus.HostOrder;
import dev.weft.contracts.bus.HostReport;
import dev.weft.contracts.bus.SetVersion;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.contracts.jobs.Telemetry;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Updates a pool's records from what its hosts report, how long they are silent, and what an admin orders for them. */
public final class HostMonitor {
    private static final Logger LOG = LoggerFactory.getLogger(HostMonitor.class);

    /** A host that still reports another version this long after its set was sent is sent the set again. */
    public static final Duration RESEND_AFTER = HostReport.HEARTBEAT.multipliedBy(3);

    private final PoolRecords records;
    private final HostRegistry hosts;
    private final SchedulerView view;
    private final RestoreRecovery recovery;
    private final SilenceDetector silence;
    private final StallDetector stalls;
    private final TimeLimitChanges timeLimits;
    private final SilenceLimits limits;
    private final InstantSource clock;

    /**
     * The hosts that have just moved to another pool, with the time since. A late report must not register one here
     * again.
     */
    private final Map<String, Duration> movedAway = new HashMap<>();

    public HostMonitor(
            PoolRecords records,
            SchedulerView view,
            RestoreRecovery recovery,
            SilenceLimits limits,
            InstantSource clock) {
        this.view = view;
        this.recovery = recovery;
        this.silence = new SilenceDetector(records, limits);
        this.stalls = new StallDetector(records);
        this.timeLimits = new TimeLimitChanges(records, view, clock);
        this.records = records;
        this.hosts = records.hosts();
        this.limits = limits;
        this.clock = clock;
    }

    /**
     * A report that waited in Kafka until this leader started is not {@code fresh}: it does not show that its host is
     * up now.
     */
    public void report(HostReport report, boolean fresh) {
        if (movedAway.containsKey(report.host())) {
            return;
        }
        TrackedHost host = hosts.find(report.host()).orElseGet(() -> records.register(report));
        if (!accepts(host, report)) {
            return;
        }
        if (host.record().version().isBefore(report.applied())) {
            // The host has a set from another pool or database, and ignores any with a lower version, so continue from
            // the host's version. A deposed leader cannot use this to overwrite its successor's sets, since its writes
            // are fenced.
            records.sendSetAbove(host, report.applied());
        }
        host.observed().reported(report, fresh ? clock.instant() : null);
        if (records.restore().owesHistory(host)) {
            recovery.receiveHistory(host, report);
        } else {
            timeLimits.confirmOn(host);
            List.copyOf(host.attempts()).forEach(attempt -> updateAttempt(host, attempt, report.applied()));
        }
        if (!report.applied().equals(host.record().version())
                && !host.observed().history().isClosed()
                && host.observed().sinceSetWasSent().compareTo(RESEND_AFTER) >= 0) {
            records.sendSet(host);
        }
        HostRecord record = host.record()
                .after(report, view.state().inventory().runsOn(host.id()).isEmpty());
        records.update(host, fresh ? record.withReportAt(clock.instant()) : record);
        if (fresh && !records.restore().owesHistory(host)) {
            stalls.review(host);
        }
    }

    /**
     * Whether to act on the report. One with another journal comes from an executor that lost its disk, or from a
     * second executor under the same name. The two cases look alike until the first executor falls silent, so the
     * report is ignored until then. If both were seen to run at once, it is also ignored for as long as the first has
     * work.
     */
    private boolean accepts(TrackedHost host, HostReport report) {
        HostObservations observed = host.observed();
        SecondExecutor second = observed.secondExecutor();
        if (report.journalId().equals(host.record().executor().journalId())) {
            if (second != null) {
                boolean gone = clock.instant().isAfter(second.lastSeen().plus(limits.unreachableAfter()));
                observed.setSecondExecutor(gone ? null : new SecondExecutor(second.url(), second.lastSeen(), true));
            }
            return observed.report() == null
                    || !report.applied().isBefore(observed.report().applied());
        }
        boolean overlapped = second != null && second.overlapped();
        if (host.record().reachable() || (overlapped && !host.attempts().isEmpty())) {
            if (second == null) {
                LOG.warn("a second executor, at {}, reports as host {} and is ignored", report.url(), host.name());
            }
            observed.setSecondExecutor(new SecondExecutor(report.url(), clock.instant(), overlapped));
            return false;
        }
        observed.setSecondExecutor(null);
        if (records.restore().owesHistory(host)) {
            // Other hosts may know of later attempts of its jobs, so those jobs are left to the replay of all
            // histories.
            observed.clearHistory();
        } else {
            loseWork(host, "the executor has lost its journal");
        }
        records.sendSet(host);
        return true;
    }

    /**
     * Updates the attempt from the host's report. A report from before the set that assigned the attempt cannot know of
     * it, and must not end it and free its GPUs.
     */
    private void updateAttempt(TrackedHost host, AttemptId attempt, SetVersion applied) {
        TrackedJob job = records.job(attempt.jobId());
        LaunchedAttempt launch = requireNonNull(job.launch());
        LaunchedAttempt.Member member = launch.on(host.name());
        if (applied.isBefore(member.assignedIn())) {
            return;
        }
        LaunchedAttempt.Member observed = host.observed()
                .work(attempt)
                .map(work -> member.after(work, time -> believableTime(time.plus(member.skew(work)), launch)))
                .orElseGet(() -> member.lost(clock.instant(), "the host has no record of it", null));
        if (!observed.equals(member)) {
            noteLaunchResult(host, member, observed);
            records.update(job.with(CheckpointTiming.adjust(launch.with(observed), job)));
        }
    }

    /**
     * Usage is billed from an attempt's times, so a time from a host whose clock is far off is replaced by the present.
     */
    private Instant believableTime(Instant reported, LaunchedAttempt launch) {
        Instant now = clock.instant();
        return reported.isBefore(launch.assignedAt().minus(HostRecord.MAX_CLOCK_SKEW))
                        || reported.isAfter(now.plus(HostRecord.MAX_CLOCK_SKEW))
                ? now
                : reported;
    }

    private void noteLaunchResult(TrackedHost host, LaunchedAttempt.Member before, LaunchedAttempt.Member now) {
        HostReport.End end = now.end();
        HostUpkeep upkeep = host.record().upkeep();
        if (end != null && end.outcome() == Outcome.LAUNCH_FAILED) {
            if (end.blame() == HostReport.Blame.HOST) {
                setUpkeep(
                        host,
                        upkeep.failedLaunch(requireNonNullElse(end.detail(), "a launch failed"), clock.instant()));
            }
        } else if (before.startedAt() == null && now.startedAt() != null) {
            setUpkeep(host, upkeep.launched());
        }
    }

    public TimeLimitChanges timeLimits() {
        return timeLimits;
    }

    public void heartbeat(GatewayHeartbeat heartbeat) {
        silence.heartbeat(heartbeat);
    }

    /** Advances the hosts' timers by a time during which the allocator is known to have read every report. */
    public void advanceTime(Duration time) {
        movedAway.replaceAll((name, since) -> since.plus(time));
        movedAway.values().removeIf(since -> since.compareTo(limits.unreachableAfter()) >= 0);
        silence.advanceTime(time).forEach(host -> loseWork(host, "the host was silent for " + limits.lostAfter()));
        for (TrackedHost host : hosts.all()) {
            host.observed().addTimeSinceSetWasSent(time);
            setUpkeep(host, host.record().upkeep().at(clock.instant()));
            countLag(host, time);
            if (!host.record().reachable()) {
                stalls.review(host);
            }
        }
    }

    /**
     * Takes a host out of use if it reports but applies no new set, as when it cannot write its journal. It would
     * otherwise go on taking jobs that it never starts.
     */
    private void countLag(TrackedHost host, Duration time) {
        HostObservations observed = host.observed();
        HostReport report = observed.report();
        boolean owesSet = report != null
                && report.applied().isBefore(host.record().version())
                && host.record().reachable()
                && !observed.history().isClosed();
        if (owesSet && !observed.isBehind() && observed.addLag(time).compareTo(limits.unreachableAfter()) >= 0) {
            observed.markBehind();
            records.update(host, host.record());
        }
    }

    /** An order for an unknown host changes nothing, and neither does an order to delete one that reports again. */
    public void apply(HostOrder order) {
        hosts.find(order.host()).ifPresent(host -> {
            switch (order.action()) {
                case DRAIN ->
                    setUpkeep(
                            host,
                            host.record()
                                    .upkeep()
                                    .with(new HostUpkeep.Drain(
                                            requireNonNullElse(order.at(), clock.instant()),
                                            order.reason(),
                                            order.evict())));
                case RESUME -> setUpkeep(host, HostUpkeep.NONE);
                case DELETE -> {
                    if (!host.record().reachable()) {
                        loseWork(host, "the host was deleted");
                        records.remove(host, false);
                    }
                }
                case LEAVE -> {
                    loseWork(host, "the host moved to another pool");
                    records.remove(host, true);
                    movedAway.put(host.name(), Duration.ZERO);
                }
            }
        });
    }

    private void setUpkeep(TrackedHost host, HostUpkeep upkeep) {
        if (!upkeep.equals(host.record().upkeep())) {
            records.update(host, host.record().with(upkeep));
        }
    }

    private void loseWork(TrackedHost host, String cause) {
        for (AttemptId attempt : List.copyOf(host.attempts())) {
            TrackedJob job = records.job(attempt.jobId());
            LaunchedAttempt launch = requireNonNull(job.launch());
            Telemetry last = host.observed()
                    .work(attempt)
                    .map(HostReport.Work::telemetry)
                    .orElse(null);
            records.update(job.with(launch.with(launch.on(host.name()).lost(lostAt(host, launch), cause, last))));
        }
    }

    /**
     * When lost work is taken to have ended. If the host has never reported to this leader, as after a restore, that is
     * soon after it was last known to be up, so that the gap is not billed.
     */
    private Instant lostAt(TrackedHost host, LaunchedAttempt launch) {
        Instant now = clock.instant();
        if (host.observed().lastSeen() != null) {
            return now;
        }
        Instant known = Stream.concat(
                        Stream.of(launch.assignedAt(), host.record().heardAt()),
                        launch.members().stream().map(LaunchedAttempt.Member::startedAt))
                .filter(Objects::nonNull)
                .max(Comparator.naturalOrder())
                .orElseThrow();
        return Collections.min(List.of(now, known.plus(HostRecord.HEARD_WITHIN)));
    }

    /**
     * A new leader places no work until each host has reported to it or been found unreachable, nor while a host is
     * sending its history after a restore.
     */
    public boolean haveAllReported() {
        return hosts.all().stream()
                        .allMatch(host -> host.observed().lastSeen() != null
                                || !host.record().reachable())
                && !recovery.isUnderWay();
    }
}
