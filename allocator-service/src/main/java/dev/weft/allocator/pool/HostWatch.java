package dev.weft.allocator.pool;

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
public final class HostWatch {
    private static final Logger LOG = LoggerFactory.getLogger(HostWatch.class);

    /** A host that still reports another version this long after its set was sent is sent the set again. */
    static final Duration RESEND_AFTER = HostReport.HEARTBEAT.multipliedBy(3);

    static final Duration MAX_SKEW = Duration.ofHours(1);

    private final Ledger ledger;
    private final Roster hosts;
    private final Recovery recovery;
    private final HostSilence silence;
    private final Patience patience;
    private final InstantSource clock;

    /** The time since each host moved to another pool, during which its last reports here may still arrive. */
    private final Map<String, Duration> departed = new HashMap<>();

    HostWatch(Ledger ledger, Recovery recovery, Patience patience, InstantSource clock) {
        this.recovery = recovery;
        this.silence = new HostSilence(ledger, patience);
        this.ledger = ledger;
        this.hosts = ledger.hosts();
        this.patience = patience;
        this.clock = clock;
    }

    /** A report from the backlog is not {@code fresh}: it does not show that its host is there now. */
    public void report(HostReport report, boolean fresh) {
        if (departed.containsKey(report.host())) {
            return;
        }
        TrackedHost host = hosts.find(report.host()).orElseGet(() -> ledger.register(report));
        if (!accepts(host, report)) {
            return;
        }
        if (host.record.version().isBefore(report.applied())) {
            // Another pool or another database wrote that set, and the host ignores every lower one. This cannot help a
            // deposed leader, which is stopped by the fence.
            host.record =
                    host.record.with(report.applied().next(report.applied().epoch()));
            hosts.sendSet(host);
        }
        if (host.report != null && !host.report.applied().equals(report.applied())) {
            host.lag = Duration.ZERO;
            host.behind = false;
        }
        host.report = report;
        host.silence = Duration.ZERO;
        host.ownSilence = Duration.ZERO;
        if (fresh) {
            host.lastSeen = clock.instant();
        }
        if (ledger.restore().owesHistory(host)) {
            recovery.hear(host, report);
        } else {
            List.copyOf(host.attempts.values()).forEach(attempt -> observe(host, attempt, report.applied()));
        }
        if (!report.applied().equals(host.record.version())
                && !host.history.isWhole()
                && host.sinceSetWasSent.compareTo(RESEND_AFTER) >= 0) {
            hosts.sendSet(host);
        }
        HostRecord record = host.record.after(
                report, ledger.state().inventory().runsOn(host.id()).isEmpty());
        ledger.update(host, fresh ? record.heard(clock.instant()) : record);
    }

    /**
     * A report with another journal comes from an executor that lost its disk, or from a second one under the same name.
     * Only the silence of the first tells which. Work is not given up to one that is known to have run beside the first.
     */
    private boolean accepts(TrackedHost host, HostReport report) {
        TrackedHost.Rival rival = host.rival;
        if (report.journalId().equals(host.record.executor().journalId())) {
            if (rival != null) {
                boolean gone = clock.instant().isAfter(rival.lastSeen().plus(patience.unreachableAfter()));
                host.rival =
                        gone ? null : new TrackedHost.Rival(rival.journalId(), rival.url(), rival.lastSeen(), true);
            }
            return host.report == null || !report.applied().isBefore(host.report.applied());
        }
        boolean overlapped = rival != null && rival.overlapped();
        if (host.record.reachable() || (overlapped && !host.attempts.isEmpty())) {
            if (rival == null) {
                LOG.warn("a second executor, at {}, reports as host {} and is ignored", report.url(), host.name());
            }
            host.rival = new TrackedHost.Rival(report.journalId(), report.url(), clock.instant(), overlapped);
            return false;
        }
        host.rival = null;
        if (ledger.restore().owesHistory(host)) {
            // Other hosts may know of later attempts, so what becomes of its jobs is decided with theirs.
            host.history = new ToldHistory();
        } else {
            loseWork(host, "the executor has lost its journal");
        }
        hosts.sendSet(host);
        return true;
    }

    /** GPUs are given up only by a report that is at or after the set that assigned them. */
    private void observe(TrackedHost host, AttemptId attempt, SetVersion applied) {
        TrackedJob job = ledger.job(attempt.jobId());
        Launch launch = requireNonNull(job.launch());
        Launch.Member member = launch.on(host.name());
        if (applied.isBefore(member.assignedIn())) {
            return;
        }
        Launch.Member observed = host.work(attempt)
                .map(work -> member.after(work, time -> credible(time.plus(member.skew(work)), launch)))
                .orElseGet(() -> member.lost(clock.instant(), "the host has no record of it", null));
        if (!observed.equals(member)) {
            judgeLaunch(host, member, observed);
            ledger.update(job.with(Rhythms.tuned(launch.with(observed), job)));
        }
    }

    /** The ledger charges for every hour between an attempt's times, so a host whose clock is unset is not believed. */
    private Instant credible(Instant reported, Launch launch) {
        Instant now = clock.instant();
        return reported.isBefore(launch.assignedAt().minus(MAX_SKEW)) || reported.isAfter(now.plus(MAX_SKEW))
                ? now
                : reported;
    }

    private void judgeLaunch(TrackedHost host, Launch.Member before, Launch.Member now) {
        HostReport.End end = now.end();
        Upkeep upkeep = host.record.upkeep();
        if (end != null && end.outcome() == Outcome.LAUNCH_FAILED) {
            if (end.blame() == HostReport.Blame.HOST) {
                keep(host, upkeep.failedLaunch(requireNonNullElse(end.detail(), "a launch failed"), clock.instant()));
            }
        } else if (before.startedAt() == null && now.startedAt() != null) {
            keep(host, upkeep.launched());
        }
    }

    public void heard(GatewayHeartbeat heartbeat) {
        silence.heard(heartbeat);
    }

    /** Counts time during which the allocator is known to have heard every report. */
    public void listened(Duration time) {
        departed.replaceAll((name, since) -> since.plus(time));
        departed.values().removeIf(since -> since.compareTo(patience.unreachableAfter()) >= 0);
        silence.pass(time).forEach(host -> loseWork(host, "the host was silent for " + patience.lostAfter()));
        for (TrackedHost host : hosts.all()) {
            host.sinceSetWasSent = host.sinceSetWasSent.plus(time);
            keep(host, host.record.upkeep().at(clock.instant()));
            countLag(host, time);
        }
    }

    /** A host that reports and cannot write its journal would go on taking jobs that it never starts. */
    private void countLag(TrackedHost host, Duration time) {
        if (!host.behind
                && !host.history.isWhole()
                && host.record.reachable()
                && host.report != null
                && host.report.applied().isBefore(host.record.version())) {
            host.lag = host.lag.plus(time);
            if (host.lag.compareTo(patience.unreachableAfter()) >= 0) {
                host.behind = true;
                ledger.update(host, host.record);
            }
        }
    }

    /** An order for a host that is not here, or to delete one that has come back, changes nothing. */
    public void obey(HostOrder order) {
        hosts.find(order.host()).ifPresent(host -> {
            switch (order.action()) {
                case DRAIN ->
                    keep(
                            host,
                            host.record
                                    .upkeep()
                                    .with(new Upkeep.Drain(
                                            requireNonNullElse(order.at(), clock.instant()), order.reason())));
                case RESUME -> keep(host, Upkeep.NONE);
                case DELETE -> {
                    if (!host.record.reachable()) {
                        loseWork(host, "the host was deleted");
                        ledger.remove(host, false);
                    }
                }
                case LEAVE -> {
                    loseWork(host, "the host moved to another pool");
                    ledger.remove(host, true);
                    departed.put(host.name(), Duration.ZERO);
                }
            }
        });
    }

    private void keep(TrackedHost host, Upkeep upkeep) {
        if (!upkeep.equals(host.record.upkeep())) {
            ledger.update(host, host.record.with(upkeep));
        }
    }

    private void loseWork(TrackedHost host, String cause) {
        for (AttemptId attempt : List.copyOf(host.attempts.values())) {
            TrackedJob job = ledger.job(attempt.jobId());
            Launch launch = requireNonNull(job.launch());
            Telemetry last = host.work(attempt).map(HostReport.Work::telemetry).orElse(null);
            ledger.update(job.with(launch.with(launch.on(host.name()).lost(lostAt(host, launch), cause, last))));
        }
    }

    /** Work on a host that has not reported to this leader, as after a restore, is not charged for the time in between. */
    private Instant lostAt(TrackedHost host, Launch launch) {
        Instant now = clock.instant();
        if (host.lastSeen != null) {
            return now;
        }
        Instant known = Stream.concat(
                        Stream.of(launch.assignedAt(), host.record.heardAt()),
                        launch.members().stream().map(Launch.Member::startedAt))
                .filter(Objects::nonNull)
                .max(Comparator.naturalOrder())
                .orElseThrow();
        return Collections.min(List.of(now, known.plus(HostRecord.HEARD_WITHIN)));
    }

    /** A new leader places nothing until each host has reported to it, or has been found unreachable, or while one tells its history. */
    boolean hasHeardFromAll() {
        return hosts.all().stream().allMatch(host -> host.lastSeen != null || !host.record.reachable())
                && !recovery.isUnderWay();
    }
}
