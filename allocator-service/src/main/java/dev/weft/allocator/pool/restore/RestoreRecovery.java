package dev.weft.allocator.pool.restore;

import static java.util.Objects.requireNonNullElse;

import dev.weft.allocator.pool.hosts.HostRecord;
import dev.weft.allocator.pool.hosts.ReportedHistory;
import dev.weft.allocator.pool.records.PoolRecords;
import dev.weft.allocator.pool.records.RestoreState;
import dev.weft.allocator.pool.records.TrackedHost;
import dev.weft.allocator.pool.services.ServiceManager;
import dev.weft.contracts.api.RestorePoint;
import dev.weft.contracts.bus.AttemptHistory;
import dev.weft.contracts.bus.AttemptHistory.Part;
import dev.weft.contracts.bus.HostReport;
import dev.weft.contracts.bus.JobFound;
import dev.weft.contracts.bus.JobSubmitted;
import dev.weft.contracts.services.ReplicaId;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * After a restore, asks each host for the attempts that it has run, and replays them once all hosts have answered. One
 * host's answer is not enough, because a job's attempts may have run on several. A silent host is waited for until an
 * admin confirms the restore.
 */
public final class RestoreRecovery {
    private static final Logger LOG = LoggerFactory.getLogger(RestoreRecovery.class);

    private final PoolRecords records;
    private final RestoreState restore;
    private final ServiceManager services;
    private final InstantSource clock;

    /** The jobs that hosts have named, and that are neither in the pool nor known to have ended. */
    private final Map<String, Part> unknownJobs = new TreeMap<>();

    private final Set<String> askedOfAdmission = new HashSet<>();

    /**
     * A job that is known only from a host's history cannot be started. This is set while one may be left without an
     * attempt, and must then be cancelled.
     */
    private boolean foundJobsNeedCheck = true;

    public RestoreRecovery(PoolRecords records, ServiceManager services, InstantSource clock) {
        this.records = records;
        this.restore = records.restore();
        this.services = services;
        this.clock = clock;
        hostsOwingHistory().forEach(records::sendSet);
    }

    private List<TrackedHost> hostsOwingHistory() {
        return restore.wasRestored()
                ? records.hosts().all().stream().filter(restore::owesHistory).toList()
                : List.of();
    }

    /** Takes the page in the host's report, if it is the one that was asked for, and asks for the next. */
    public void receiveHistory(TrackedHost host, HostReport report) {
        ReportedHistory history = host.observed().history();
        AttemptHistory page = report.history();
        if (history.isClosed()) {
            return;
        }
        if (page == null && report.applied().equals(host.record().version())) {
            // An older executor that keeps no history applies the request as an ordinary set.
            history.close();
        } else if (page != null && page.after().equals(history.lastKey())) {
            page.parts().stream().filter(part -> isOwn(host, part)).forEach(part -> keepIfRelevant(history, part));
            if (page.parts().isEmpty()) {
                history.close();
            } else if (history.isTooLong()) {
                LOG.warn(
                        "host {} remembers more than {} attempts, and the rest are not read",
                        host.name(),
                        ReportedHistory.MAX_PARTS);
                history.close();
            } else {
                history.continueAfter(page.parts().get(page.parts().size() - 1).id());
                records.sendSet(host);
            }
            host.observed().madeProgress();
        }
    }

    private static boolean isOwn(TrackedHost host, Part part) {
        List<String> hosts = part.assignment().hosts();
        List<String> gpus = part.assignment().gpus();
        return hosts.contains(host.name())
                && Set.copyOf(hosts).size() == hosts.size()
                && gpus.isEmpty() == part.assignment().spec().resources().isCpuJob()
                && Long.bitCount(host.record().mask(gpus)) == gpus.size();
    }

    private void keepIfRelevant(ReportedHistory history, Part part) {
        String id = part.id().jobId();
        HostReport.End end = part.work().end();
        boolean inPool = records.findJob(id).isPresent();
        if (inPool || end == null || end.at().isAfter(earliestRelevantEnd())) {
            history.add(part);
            if (!inPool && ReplicaId.parse(id).isEmpty() && part.assignment().submitter() != null) {
                unknownJobs.putIfAbsent(id, part);
            }
        }
    }

    /**
     * An attempt of an unknown job that ended before this time is ignored: it was over before the backup, or belongs to
     * another stack.
     */
    private Instant earliestRelevantEnd() {
        return restore.point().backupTakenAt().minus(HostRecord.MAX_CLOCK_SKEW);
    }

    public Set<String> unknownJobs() {
        unknownJobs.keySet().removeIf(id -> records.findJob(id).isPresent());
        return Set.copyOf(unknownJobs.keySet());
    }

    /** Takes note of which {@link #unknownJobs} have ended, and asks admission to submit the others. */
    public void haveEnded(Set<String> ids) {
        unknownJobs.keySet().removeAll(ids);
        unknownJobs.forEach((id, part) -> {
            if (askedOfAdmission.add(id)) {
                records.send(new JobFound(submission(part)));
            }
        });
    }

    private JobSubmitted submission(Part part) {
        RestorePoint point = restore.point();
        Instant start = requireNonNullElse(part.work().startedAt(), point.restoredAt());
        return JobSubmitted.found(
                records.pool(),
                part.assignment(),
                Collections.min(List.of(point.restoredAt(), Collections.max(List.of(point.backupTakenAt(), start)))));
    }

    public void submitted(JobSubmitted job) {
        foundJobsNeedCheck |= job.wasFound();
    }

    /**
     * Whether a reachable host's history has yet to be replayed. No work is placed meanwhile, since a job that looks
     * queued may be running there.
     */
    public boolean isUnderWay() {
        return hostsOwingHistory().stream()
                .anyMatch(host -> host.record().reachable() && !host.observed().isBehind());
    }

    public boolean blocksAllWork() {
        Collection<TrackedHost> hosts = records.hosts().all();
        return isUnderWay()
                || (restore.wasRestored() && !hosts.isEmpty() && hosts.stream().allMatch(restore::blocks));
    }

    /** Call this before a cycle. */
    public void step() {
        List<TrackedHost> owing = hostsOwingHistory();
        List<TrackedHost> answered = owing.stream()
                .filter(host -> host.observed().history().isClosed())
                .toList();
        if (!answered.isEmpty() && unknownJobs().isEmpty() && waitedFor().isEmpty()) {
            replay(answered);
        } else if (owing.isEmpty() && foundJobsNeedCheck) {
            foundJobsNeedCheck = false;
            List.copyOf(records.jobs()).stream()
                    .filter(job -> job.submission().wasFound() && job.launch() == null)
                    .forEach(job -> records.update(job.cancelled()));
        }
    }

    /**
     * The hosts whose history is still missing. That includes hosts that joined after the backup, and are known only
     * because they shared an attempt with another.
     */
    private List<String> waitedFor() {
        Stream<String> peers = hostsOwingHistory().stream()
                .flatMap(host -> host.observed().history().peers().stream())
                .filter(peer ->
                        restore.isUnconfirmed() && records.hosts().find(peer).isEmpty());
        return Stream.concat(
                        hostsOwingHistory().stream().filter(this::isWaitedFor).map(TrackedHost::name), peers)
                .distinct()
                .toList();
    }

    private boolean isWaitedFor(TrackedHost host) {
        ReportedHistory history = host.observed().history();
        if (history.isClosed()) {
            // Without the rest of the history, a job that has run would be taken for one that has not. Only an admin
            // may risk that.
            return history.isTooLong() && restore.isUnconfirmed();
        } else if (host.record().contact() == HostRecord.Contact.LOST) {
            return false;
        }
        return restore.isUnconfirmed()
                || (host.record().reachable() && !host.observed().isBehind());
    }

    private void replay(List<TrackedHost> answered) {
        answered.stream()
                .flatMap(host -> host.observed().history().parts().stream())
                .flatMap(part -> ReplicaId.parse(part.id().jobId()).map(id -> Map.entry(id, part)).stream())
                .sorted(Comparator.comparingLong(replica -> replica.getKey().serial()))
                .forEach(replica -> services.found(
                        replica.getKey(),
                        replica.getValue().work().end() == null
                                ? replica.getValue().assignment().spec()
                                : null));
        new HistoryReplay(records, answered, clock.instant()).apply();
        for (TrackedHost host : answered) {
            host.observed().clearHistory();
            records.update(host, host.record().withHistoryTakenUp(restore.restoredAt()));
            records.sendSet(host);
        }
    }

    /** The message for a job or a host that the restore holds back. */
    public String waitMessage() {
        List<String> silent = waitedFor();
        String hosts = silent.size() > 3 ? silent.size() + " hosts" : String.join(", ", silent);
        String command = "'" + RestorePoint.CONFIRM_COMMAND + "'";
        if (!restore.isUnconfirmed()) {
            return "the stack was restored from a backup, and is taking up what its hosts have run since";
        }
        return silent.isEmpty()
                ? "the stack was restored from a backup, and waits for an admin's " + command
                : "the stack was restored from a backup, and waits to hear what has run on " + hosts + "; an admin's "
                        + command + " goes on without that";
    }
}
