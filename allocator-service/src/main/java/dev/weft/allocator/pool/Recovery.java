package dev.weft.allocator.pool;

import static java.util.Objects.requireNonNullElse;

import dev.weft.allocator.services.Services;
import dev.weft.contracts.api.RestorePoint;
import dev.weft.contracts.bus.AttemptHistory;
import dev.weft.contracts.bus.AttemptHistory.Part;
import dev.weft.contracts.bus.HostReport;
import dev.weft.contracts.bus.JobFound;
import dev.weft.contracts.bus.JobSubmitted;
import dev.weft.contracts.services.ReplicaId;
import java.time.Duration;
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

/**
 * After a restore, asks each host what it has run, and takes that up once all have told. A job's attempts lie on several
 * hosts, so no one host's word is enough. Only an admin's confirmation ends the wait for a host that is silent.
 */
public final class Recovery {
    /** Bounds the memory that one host's answers can take. It is two attempts a minute on each of 8 GPUs, for a week. */
    private static final int MOST_PARTS = 160_000;

    private final Ledger ledger;
    private final RestoreState restore;
    private final Services services;
    private final InstantSource clock;

    /** The jobs that hosts have named, and that are neither in the pool nor known to have ended. */
    private final Map<String, Part> unknownJobs = new TreeMap<>();

    private final Set<String> askedOfAdmission = new HashSet<>();

    /** Whether a job that was found may be left without the attempt that it was found by. */
    private boolean sweepDue = true;

    Recovery(Ledger ledger, Services services, InstantSource clock) {
        this.ledger = ledger;
        this.restore = ledger.restore();
        this.services = services;
        this.clock = clock;
        owing().forEach(ledger.hosts()::sendSet);
    }

    private List<TrackedHost> owing() {
        return ledger.hosts().all().stream().filter(restore::owesHistory).toList();
    }

    /** Takes the page in the host's report, if it is the one that was asked for, and asks for the next. */
    void hear(TrackedHost host, HostReport report) {
        ToldHistory told = host.history;
        AttemptHistory page = report.history();
        if (told.isWhole()) {
            return;
        }
        if (page == null && report.applied().equals(host.record.version())) {
            // An executor that keeps no history takes the question for a set.
            told.close();
        } else if (page != null && page.after().equals(told.lastKey())) {
            page.parts().stream().filter(part -> isOwn(host, part)).forEach(part -> take(told, part));
            if (page.parts().isEmpty() || told.parts().size() >= MOST_PARTS) {
                told.close();
            } else {
                told.continueAfter(page.parts().get(page.parts().size() - 1).id());
                ledger.hosts().sendSet(host);
            }
            host.lag = Duration.ZERO;
            host.behind = false;
        }
    }

    private static boolean isOwn(TrackedHost host, Part part) {
        List<String> hosts = part.assignment().hosts();
        List<String> gpus = part.assignment().gpus();
        return hosts.contains(host.name())
                && Set.copyOf(hosts).size() == hosts.size()
                && Long.bitCount(host.record.mask(gpus)) == Math.max(1, gpus.size());
    }

    private void take(ToldHistory told, Part part) {
        String id = part.id().jobId();
        HostReport.End end = part.work().end();
        boolean inPool = ledger.findJob(id).isPresent();
        if (inPool || end == null || end.at().isAfter(earliestNews())) {
            told.add(part);
            if (!inPool && ReplicaId.parse(id).isEmpty() && part.assignment().submitter() != null) {
                unknownJobs.putIfAbsent(id, part);
            }
        }
    }

    /** What ended before this, by its host's clock, and is not in the pool, was over at the backup or was another stack's. */
    private Instant earliestNews() {
        return restore.point().backupTakenAt().minus(HostWatch.MAX_SKEW);
    }

    public Set<String> unknownJobs() {
        unknownJobs.keySet().removeIf(id -> ledger.findJob(id).isPresent());
        return Set.copyOf(unknownJobs.keySet());
    }

    /** Of the {@link #unknownJobs}, these have ended. Admission is asked for the rest. */
    public void haveEnded(Set<String> ids) {
        unknownJobs.keySet().removeAll(ids);
        unknownJobs.forEach((id, part) -> {
            if (askedOfAdmission.add(id)) {
                ledger.send(new JobFound(submission(part)));
            }
        });
    }

    private JobSubmitted submission(Part part) {
        RestorePoint point = restore.point();
        Instant start = requireNonNullElse(part.work().startedAt(), point.restoredAt());
        return JobSubmitted.found(
                ledger.pool(),
                part.assignment(),
                Collections.min(List.of(point.restoredAt(), Collections.max(List.of(point.backupTakenAt(), start)))));
    }

    void submitted(JobSubmitted job) {
        sweepDue |= job.wasFound();
    }

    public void confirm() {
        if (restore.isUnconfirmed()) {
            restore.confirm();
            ledger.hosts().all().forEach(ledger.mirror()::show);
        }
    }

    /** Whether a host that answers has yet to be heard out. Nothing is placed meanwhile, since it may be running there. */
    boolean isUnderWay() {
        return owing().stream().anyMatch(host -> host.record.reachable() && !host.behind);
    }

    boolean barsAllWork() {
        Collection<TrackedHost> hosts = ledger.hosts().all();
        return isUnderWay() || (!hosts.isEmpty() && hosts.stream().allMatch(restore::bars));
    }

    /** Call this before a cycle. */
    void step() {
        List<TrackedHost> owing = owing();
        List<TrackedHost> told =
                owing.stream().filter(host -> host.history.isWhole()).toList();
        if (!told.isEmpty() && unknownJobs().isEmpty() && waitedFor().isEmpty()) {
            takeUp(told);
        } else if (owing.isEmpty() && sweepDue) {
            sweepDue = false;
            List.copyOf(ledger.jobs()).stream()
                    .filter(job -> job.submission().wasFound() && job.launch() == null)
                    .forEach(job -> ledger.update(job.cancelled()));
        }
    }

    /** The hosts that have yet to tell, including those that joined after the backup and shared an attempt with another. */
    private List<String> waitedFor() {
        Stream<String> peers = owing().stream()
                .flatMap(host -> host.history.peers().stream())
                .filter(peer ->
                        restore.isUnconfirmed() && ledger.hosts().find(peer).isEmpty());
        return Stream.concat(owing().stream().filter(this::isWaitedFor).map(TrackedHost::name), peers)
                .distinct()
                .toList();
    }

    private boolean isWaitedFor(TrackedHost host) {
        if (host.history.isWhole() || host.record.contact() == HostRecord.Contact.LOST) {
            return false;
        }
        return restore.isUnconfirmed() || (host.record.reachable() && !host.behind);
    }

    private void takeUp(List<TrackedHost> told) {
        told.stream()
                .flatMap(host -> host.history.parts().stream())
                .flatMap(part -> ReplicaId.parse(part.id().jobId()).map(id -> Map.entry(id, part)).stream())
                .sorted(Comparator.comparingLong(replica -> replica.getKey().serial()))
                .forEach(replica -> services.found(
                        replica.getKey(),
                        replica.getValue().work().end() == null
                                ? replica.getValue().assignment().spec()
                                : null));
        new RememberedAttempts(ledger, told, clock.instant()).takeUp();
        for (TrackedHost host : told) {
            host.history = new ToldHistory();
            ledger.update(host, host.record.withHistoryTakenUp(restore.stamp()));
            ledger.hosts().sendSet(host);
        }
    }

    /** What a job or a host is waiting for, in words. */
    String waitsFor() {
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
