package dev.weft.allocator.pool.monitoring;

import dev.weft.allocator.pool.jobs.CheckpointTiming;
import dev.weft.allocator.pool.hosts.HostObservations;
import dev.weft.allocator.pool.hosts.HostRecord;
import dev.weft.allocator.pool.records.HostRegistry;
import dev.weft.allocator.pool.hosts.HostUpkeep;
import dev.weft.allocator.pool.jobs.LaunchedAttempt;
import dev.weft.allocator.pool.records.PoolRecords;
import dev.weft.allocator.pool.restore.RestoreRecovery;
import dev.weft.allocator.pool.scheduler.SchedulerView;
import dev.weft.allocator.pool.hosts.SilenceLimits;
import dev.weft.allocator.pool.records.TrackedHost;
import dev.weft.allocator.pool.jobs.TrackedJob;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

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

/** Follows a pool's hosts: what they report, how long they are silent, and what an admin wants of them. */
public final class HostMonitor {
    private static final Logger LOG = LoggerFactory.getLogger(HostMonitor.class);

    /** A host that still reports another version this long after its set was sent is sent the set again. */
    public static final Duration RESEND_AFTER = HostReport.HEARTBEAT.multipliedBy(3);

    

    private final PoolRecords records;
    private final HostRegistry hosts;
private final SchedulerView view;
    private final RestoreRecovery recovery;
    private final SilenceDetector silence;
    private final SilenceLimits limits;
    private final InstantSource clock;

    /** The time since each host moved to another pool, during which its last reports here may still arrive. */
    private final Map<String, Duration> departed = new HashMap<>();

    public HostMonitor(PoolRecords records, SchedulerView view, RestoreRecovery recovery, SilenceLimits limits, InstantSource clock) {
        this.view = view;
this.recovery = recovery;
        this.silence = new SilenceDetector(records, limits);
        this.records = records;
        this.hosts = records.hosts();
        this.limits = limits;
        this.clock = clock;
    }

    /** A report from the backlog is not {@code fresh}: it does not show that its host is there now. */
    public void report(HostReport report, boolean fresh) {
        if (departed.containsKey(report.host())) {
            return;
        }
        TrackedHost host = hosts.find(report.host()).orElseGet(() -> records.register(report));
        if (!accepts(host, report)) {
            return;
        }
        if (host.record().version().isBefore(report.applied())) {
            // Another pool or another database wrote that set, and the host ignores every lower one. This cannot help a
            // deposed leader, which is stopped by the fence.
            records.sendSetAbove(host, report.applied());
        }
        host.observed().reported(report, fresh ? clock.instant() : null);
        if (records.restore().owesHistory(host)) {
            recovery.hear(host, report);
        } else {
            List.copyOf(host.attempts()).forEach(attempt -> observe(host, attempt, report.applied()));
        }
        if (!report.applied().equals(host.record().version())
                && !host.observed().history().isClosed()
                && host.observed().sinceSetWasSent().compareTo(RESEND_AFTER) >= 0) {
            records.sendSet(host);
        }
        HostRecord record = host.record().after(
                report, view.state().inventory().runsOn(host.id()).isEmpty());
        records.update(host, fresh ? record.heard(clock.instant()) : record);
    }

    /**
     * A report with another journal comes from an executor that lost its disk, or from a second one under the same name.
     * Only the silence of the first tells which. Work is not given up to one that is known to have run beside the first.
     */
    private boolean accepts(TrackedHost host, HostReport report) {
        HostObservations.SecondExecutor rival = host.observed().secondExecutor();
        if (report.journalId().equals(host.record().executor().journalId())) {
            if (rival != null) {
                boolean gone = clock.instant().isAfter(rival.lastSeen().plus(limits.unreachableAfter()));
                host.observed().setSecondExecutor(gone ? null : new HostObservations.SecondExecutor(rival.url(), rival.lastSeen(), true));
            }
            return host.observed().report() == null || !report.applied().isBefore(host.observed().report().applied());
        }
        boolean overlapped = rival != null && rival.overlapped();
        if (host.record().reachable() || (overlapped && !host.attempts().isEmpty())) {
            if (rival == null) {
                LOG.warn("a second executor, at {}, reports as host {} and is ignored", report.url(), host.name());
            }
            host.observed().setSecondExecutor(new HostObservations.SecondExecutor(report.url(), clock.instant(), overlapped));
            return false;
        }
        host.observed().setSecondExecutor(null);
        if (records.restore().owesHistory(host)) {
            // Other hosts may know of later attempts, so what becomes of its jobs is decided with theirs.
            host.observed().clearHistory();
        } else {
            loseWork(host, "the executor has lost its journal");
        }
        records.sendSet(host);
        return true;
    }

    /** GPUs are given up only by a report that is at or after the set that assigned them. */
    private void observe(TrackedHost host, AttemptId attempt, SetVersion applied) {
        TrackedJob job = records.job(attempt.jobId());
        LaunchedAttempt launch = requireNonNull(job.launch());
        LaunchedAttempt.Member member = launch.on(host.name());
        if (applied.isBefore(member.assignedIn())) {
            return;
        }
        LaunchedAttempt.Member observed = host.observed().work(attempt)
                .map(work -> member.after(work, time -> credible(time.plus(member.skew(work)), launch)))
                .orElseGet(() -> member.lost(clock.instant(), "the host has no record of it", null));
        if (!observed.equals(member)) {
            judgeLaunch(host, member, observed);
            records.update(job.with(CheckpointTiming.adjust(launch.with(observed), job)));
        }
    }

    /** The ledger charges for every hour between an attempt's times, so a host whose clock is unset is not believed. */
    private Instant credible(Instant reported, LaunchedAttempt launch) {
        Instant now = clock.instant();
        return reported.isBefore(launch.assignedAt().minus(HostRecord.MAX_CLOCK_SKEW)) || reported.isAfter(now.plus(HostRecord.MAX_CLOCK_SKEW))
                ? now
                : reported;
    }

    private void judgeLaunch(TrackedHost host, LaunchedAttempt.Member before, LaunchedAttempt.Member now) {
        HostReport.End end = now.end();
        HostUpkeep upkeep = host.record().upkeep();
        if (end != null && end.outcome() == Outcome.LAUNCH_FAILED) {
            if (end.blame() == HostReport.Blame.HOST) {
                keep(host, upkeep.failedLaunch(requireNonNullElse(end.detail(), "a launch failed"), clock.instant()));
            }
        } else if (before.startedAt() == null && now.startedAt() != null) {
            keep(host, upkeep.launched());
        }
    }

    public void heartbeat(GatewayHeartbeat heartbeat) {
        silence.heartbeat(heartbeat);
    }

    /** Counts time during which the allocator is known to have heard every report. */
    public void advanceTime(Duration time) {
        departed.replaceAll((name, since) -> since.plus(time));
        departed.values().removeIf(since -> since.compareTo(limits.unreachableAfter()) >= 0);
        silence.pass(time).forEach(host -> loseWork(host, "the host was silent for " + limits.lostAfter()));
        for (TrackedHost host : hosts.all()) {
            host.observed().addTimeSinceSetWasSent(time);
            keep(host, host.record().upkeep().at(clock.instant()));
            countLag(host, time);
        }
    }

    /** A host that reports and cannot write its journal would go on taking jobs that it never starts. */
    private void countLag(TrackedHost host, Duration time) {
        if (!host.observed().isBehind()
                && !host.observed().history().isClosed()
                && host.record().reachable()
                && host.observed().report() != null
                && host.observed().report().applied().isBefore(host.record().version())) {
            if (host.observed().addLag(time).compareTo(limits.unreachableAfter()) >= 0) {
                host.observed().markBehind();
                records.update(host, host.record());
            }
        }
    }

    /** An order for a host that is not here, or to delete one that has come back, changes nothing. */
    public void apply(HostOrder order) {
        hosts.find(order.host()).ifPresent(host -> {
            switch (order.action()) {
                case DRAIN ->
                    keep(
                            host,
                            host.record()
                                    .upkeep()
                                    .with(new HostUpkeep.Drain(
                                            requireNonNullElse(order.at(), clock.instant()), order.reason())));
                case RESUME -> keep(host, HostUpkeep.NONE);
                case DELETE -> {
                    if (!host.record().reachable()) {
                        loseWork(host, "the host was deleted");
                        records.remove(host, false);
                    }
                }
                case LEAVE -> {
                    loseWork(host, "the host moved to another pool");
                    records.remove(host, true);
                    departed.put(host.name(), Duration.ZERO);
                }
            }
        });
    }

    private void keep(TrackedHost host, HostUpkeep upkeep) {
        if (!upkeep.equals(host.record().upkeep())) {
            records.update(host, host.record().with(upkeep));
        }
    }

    private void loseWork(TrackedHost host, String cause) {
        for (AttemptId attempt : List.copyOf(host.attempts())) {
            TrackedJob job = records.job(attempt.jobId());
            LaunchedAttempt launch = requireNonNull(job.launch());
            Telemetry last = host.observed().work(attempt).map(HostReport.Work::telemetry).orElse(null);
            records.update(job.with(launch.with(launch.on(host.name()).lost(lostAt(host, launch), cause, last))));
        }
    }

    /** Work on a host that has not reported to this leader, as after a restore, is not charged for the time in between. */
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

    /** A new leader places nothing until each host has reported to it, or has been found unreachable, or while one tells its history. */
    public boolean haveAllReported() {
        return hosts.all().stream().allMatch(host -> host.observed().lastSeen() != null || !host.record().reachable())
                && !recovery.isUnderWay();
    }
}
