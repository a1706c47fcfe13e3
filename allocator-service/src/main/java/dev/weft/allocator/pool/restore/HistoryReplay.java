package dev.weft.allocator.pool.restore;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.weft.allocator.pool.hosts.HostRecord;
import dev.weft.allocator.pool.jobs.CheckpointTiming;
import dev.weft.allocator.pool.jobs.LaunchedAttempt;
import dev.weft.allocator.pool.jobs.RetryRules;
import dev.weft.allocator.pool.jobs.Stall;
import dev.weft.allocator.pool.jobs.TrackedJob;
import dev.weft.allocator.pool.records.PoolRecords;
import dev.weft.allocator.pool.records.TrackedHost;
import dev.weft.contracts.bus.AssignmentSet;
import dev.weft.contracts.bus.AttemptHistory.Part;
import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.bus.HostReport;
import dev.weft.contracts.bus.SetVersion;
import dev.weft.contracts.bus.TimeLimit;
import dev.weft.contracts.bus.TimeLimitStatus;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.scheduling.pool.Block;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Brings a restored pool's jobs up to date by replaying the attempts that some of its hosts have reported. */
final class HistoryReplay {
    private final PoolRecords records;
    private final Instant now;
    private final Set<String> reportingHosts = new HashSet<>();

    /** By job, then by the attempt's number, and then by host. */
    private final Map<String, NavigableMap<Integer, Map<String, Part>>> parts = new TreeMap<>();

    /** By host id, a bit for each GPU that an attempt is known to hold. */
    private final Map<Integer, Long> occupiedGpus = new HashMap<>();

    /** Those of them that are held whole, so that no fraction may be on them either. */
    private final Map<Integer, Long> wholeGpus = new HashMap<>();

    HistoryReplay(PoolRecords records, List<TrackedHost> hosts, Instant now) {
        this.records = records;
        this.now = now;
        for (TrackedHost host : hosts) {
            reportingHosts.add(host.name());
            host.attempts().forEach(attempt -> attemptsOf(attempt.jobId()));
            host.observed()
                    .history()
                    .parts()
                    .forEach(part -> attemptsOf(part.id().jobId())
                            .computeIfAbsent(part.id().number(), number -> new TreeMap<>())
                            .put(host.name(), part));
        }
        // A part that has ended keeps its GPUs until the others have, and its host may have used them since.
        records.jobs().stream()
                .filter(job -> job.launch() != null
                        && !Collections.disjoint(reportingHosts, job.launch().hosts()))
                .forEach(job -> attemptsOf(job.id()));
    }

    private NavigableMap<Integer, Map<String, Part>> attemptsOf(String job) {
        return parts.computeIfAbsent(job, id -> new TreeMap<>());
    }

    void apply() {
        List<TrackedJob> changed = new ArrayList<>();
        for (String id : parts.keySet()) {
            records.findJob(id)
                    .ifPresent(job -> Optional.of(replayed(job))
                            .filter(next -> !next.equals(job))
                            .ifPresent(changed::add));
        }
        Set<String> changedIds = changed.stream().map(TrackedJob::id).collect(Collectors.toSet());
        records.jobs().stream().filter(job -> !changedIds.contains(job.id())).forEach(this::occupy);
        changed.sort(Comparator.comparing(this::spansSilentHosts));
        List<TrackedJob> replacements = new ArrayList<>();
        for (TrackedJob job : changed) {
            TrackedJob replacement = withoutClashes(job);
            occupy(replacement);
            replacements.add(replacement);
        }
        records.replaceAll(replacements);
    }

    private void occupy(TrackedJob job) {
        if (job.hasLiveAttempt()) {
            for (LaunchedAttempt.Member member : requireNonNull(job.launch()).holders()) {
                Block.Part part = records.hosts().get(member.host()).gpusHeldBy(job, member);
                occupiedGpus.merge(part.host(), part.gpus(), (some, more) -> some | more);
                if (job.spec().resources().holdsWholeGpus()) {
                    wholeGpus.merge(part.host(), part.gpus(), (some, more) -> some | more);
                }
            }
        }
    }

    private TrackedJob replayed(TrackedJob stored) {
        NavigableMap<Integer, Map<String, Part>> attempts = attemptsOf(stored.id());
        TrackedJob job = stored;
        LaunchedAttempt launch = stored.launch();
        if (launch != null) {
            job = with(job, launch, attempts.getOrDefault(launch.number(), Map.of()));
            if (launch.members().stream().anyMatch(member -> member.end() == null && isOnReplayedHost(member))) {
                return job;
            }
        }
        int next = launch == null ? stored.history().nextNumber() : launch.number() + 1;
        for (Map<String, Part> later : attempts.tailMap(next).values()) {
            if (job.launch() != null) {
                job = RetryRules.superseded(job, now);
                records.send(job.status());
            }
            job = with(job, launchOf(later.values().iterator().next(), job), later);
        }
        return job;
    }

    /**
     * Whether its host's history has been replayed already. The records are then up to date for that host, and no other
     * host's history overrides them.
     */
    private boolean isOnReplayedHost(LaunchedAttempt.Member member) {
        return records.hosts()
                .find(member.host())
                .filter(host -> !records.restore().owesHistory(host))
                .isPresent();
    }

    /** Rebuilds the attempt as it was assigned. An attempt on several hosts has all the GPUs of each. */
    private LaunchedAttempt launchOf(Part part, TrackedJob job) {
        AssignmentSet.Assignment assignment = part.assignment();
        List<LaunchedAttempt.Member> members = new ArrayList<>();
        for (String name : assignment.hosts()) {
            TrackedHost host = records.hosts().find(name).orElse(null);
            List<String> gpus = host == null
                    ? List.of()
                    : host.record().gpus().stream().map(HostRecord.Gpu::uuid).toList();
            SetVersion set = host == null ? SetVersion.NONE : records.sendSet(host);
            var member = new LaunchedAttempt.Member(name, gpus, set, null, null, null, null, null);
            members.add(
                    host == null || isOnReplayedHost(member)
                            ? member.lost(now, "the restored stack cannot account for it", null)
                                    .withoutHost(now)
                            : member);
        }
        Instant start = believableTime(requireNonNullElse(part.work().startedAt(), now), job);
        return CheckpointTiming.adjust(
                new LaunchedAttempt(
                        part.id().number(), start, assignment.rendezvous(), null, null, members, null, null),
                job);
    }

    private TrackedJob with(TrackedJob job, LaunchedAttempt launch, Map<String, Part> byHost) {
        LaunchedAttempt known = byHost.values().stream()
                .flatMap(part -> Stream.ofNullable(part.assignment().stall()))
                .flatMap(code -> Stall.stoppedFor(code, job.spec().policy()).stream())
                .findFirst()
                .map(launch::with)
                .orElse(launch);
        for (LaunchedAttempt.Member member : launch.members()) {
            if (reportingHosts.contains(member.host()) && member.hostLeftAt() == null) {
                LaunchedAttempt.Member now =
                        member.end() != null ? member : asReported(member, byHost.get(member.host()), job, launch);
                known = known.with(now.end() == null ? now : now.withoutHost(this.now));
            }
        }
        TrackedJob next = withReportedLimit(
                known.equals(job.launch()) ? job : records.checkpoints().withReportedSaves(job, job.with(known)),
                byHost);
        boolean cancelled = !job.isReplica()
                && byHost.keySet().containsAll(launch.hosts())
                && byHost.values().stream().allMatch(Part::cancelled);
        return cancelled ? next.cancelled() : next;
    }

    /**
     * The time limit may have been changed since the backup, and sending the hosts the older one could stop the job.
     */
    private static TrackedJob withReportedLimit(TrackedJob job, Map<String, Part> byHost) {
        TimeLimitStatus known = job.timeLimit();
        return byHost.values().stream()
                .filter(part -> part.work().end() == null || part.work().end().outcome() == Outcome.TIMED_OUT)
                .filter(part -> part.work().timeLimit() != null)
                .map(part -> TimeLimit.of(part.assignment().spec()))
                .filter(limit -> !limit.equals(known.current()) && !limit.equals(known.wanted()))
                .reduce((one, other) -> one.isLongerThan(other) ? one : other)
                .map(limit ->
                        job.with(new TimeLimitStatus(limit, known.granted(), null, known.latest(), known.refusal())))
                .orElse(job);
    }

    private LaunchedAttempt.Member asReported(
            LaunchedAttempt.Member member, @Nullable Part part, TrackedJob job, LaunchedAttempt launch) {
        HostReport.Work work = part != null
                ? part.work()
                : records.hosts()
                        .get(member.host())
                        .observed()
                        .work(new AttemptId(job.id(), launch.number()))
                        .orElse(null);
        if (work == null) {
            return member.startedAt() == null
                    ? member.ended(HostReport.End.undoneByRestore(now), null)
                    : member.lost(lastKnown(launch), "the host has no record of it since the restore", null);
        }
        LaunchedAttempt.Member seen =
                member.on(work.gpus()).after(work, time -> believableTime(time.plus(member.skew(work)), job));
        HostReport.End end = seen.end();
        return part != null && part.writtenOff() && (end == null || end.outcome() == Outcome.CANCELLED)
                ? seen.lost(end == null ? now : end.at(), "it was given up before the restore", null)
                : seen;
    }

    /**
     * The latest time at which the attempt is known to have run, so that the time between the backup and the restore is
     * not billed.
     */
    private Instant lastKnown(LaunchedAttempt launch) {
        return Collections.max(List.of(
                records.restore().point().backupTakenAt(),
                requireNonNullElse(launch.attempt().startedAt(), launch.assignedAt())));
    }

    private Instant believableTime(Instant reported, TrackedJob job) {
        Instant earliest = Collections.min(List.of(
                job.submission().submittedAt(), records.restore().point().backupTakenAt()));
        return reported.isBefore(earliest.minus(HostRecord.MAX_CLOCK_SKEW))
                        || reported.isAfter(now.plus(HostRecord.MAX_CLOCK_SKEW))
                ? now
                : reported;
    }

    private boolean spansSilentHosts(TrackedJob job) {
        return job.launch() != null && !reportingHosts.containsAll(job.launch().hosts());
    }

    /**
     * Ends as lost each part whose GPUs another attempt holds. That can happen on a silent host, for which the backup
     * still lists earlier work.
     */
    private TrackedJob withoutClashes(TrackedJob job) {
        LaunchedAttempt launch = job.launch();
        if (launch == null || launch.hasEnded()) {
            return job;
        }
        Map<Integer, Long> barred = job.spec().resources().holdsWholeGpus() ? occupiedGpus : wholeGpus;
        for (LaunchedAttempt.Member member : launch.holders()) {
            Block.Part part = records.hosts().get(member.host()).gpusHeldBy(job, member);
            if ((barred.getOrDefault(part.host(), 0L) & part.gpus()) != 0) {
                launch = launch.with(member.lost(now, "the restored stack has other work on its GPUs", null)
                        .withoutHost(now));
            }
        }
        return launch.equals(job.launch()) ? job : job.with(launch);
    }
}
