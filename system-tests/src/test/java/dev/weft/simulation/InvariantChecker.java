package dev.weft.simulation;

import static dev.weft.simulation.Invariant.A_JOB_RUNS_ONCE;
import static dev.weft.simulation.Invariant.ENDINGS_ARE_TRUE;
import static dev.weft.simulation.Invariant.HEALTHY_WORK_IS_NOT_KILLED;
import static dev.weft.simulation.Invariant.NO_ATTEMPT_STARTS_TWICE;
import static dev.weft.simulation.Invariant.NO_CAP_IS_PASSED;
import static dev.weft.simulation.Invariant.THE_LEDGER_ADDS_UP;

import dev.weft.admission.usage.HoldTable.Hold;
import dev.weft.contracts.api.Names;
import dev.weft.contracts.bus.AssignmentSet;
import dev.weft.contracts.bus.AssignmentSet.Assignment;
import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.bus.HostCapacity;
import dev.weft.contracts.bus.HostRegistered;
import dev.weft.contracts.bus.HostReport.End;
import dev.weft.contracts.bus.HostUnregistered;
import dev.weft.contracts.bus.JobChanged;
import dev.weft.contracts.bus.Message;
import dev.weft.contracts.bus.ReplicaChanged;
import dev.weft.contracts.bus.TimeLimit;
import dev.weft.contracts.jobs.Attempt;
import dev.weft.contracts.jobs.JobClass;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.JobView;
import dev.weft.contracts.jobs.Outcome;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;

/** Checks each {@link Invariant} at every event that could break it, against what really runs on the hosts. */
final class InvariantChecker implements BackupAndRestore.Restorable {
    private final SimulatedWorld world;
    private final WriteOffRules writeOffs;
    private final ActualAttempts attempts;
    private final ActualTimeLimits timeLimits;
    private final ActualCheckpoints saves = new ActualCheckpoints();
    private final Map<String, SimulatedStorage> storages = new HashMap<>();
    private final HostSharing sharing = new HostSharing();
    private final Map<String, HostCapacity> capacities = new HashMap<>();
    private final List<RunningPart> running = new ArrayList<>();
    private final Map<String, Integer> caps = new HashMap<>();

    /**
     * The hosts whose history has not been replayed since a restore, which shows in their having had no set of
     * assignments.
     */
    private final Set<String> awaitingReplay = new HashSet<>();

    /** A host stays here once it is resumed, since a repeated order or a restore can bring its drain back. */
    private final Set<String> evictingHosts = new HashSet<>();

    /** The hosts that have lost their checkpoints with their disk. */
    private final Set<String> reinstalled = new HashSet<>();

    private final Set<String> registered = new HashSet<>();
    private boolean replicaStopsAllowed;
    private boolean anySuccessWasReplayed;

    private record RunningPart(String host, Assignment work, ActualAttempt attempt) {}

    InvariantChecker(SimulatedWorld world, WriteOffRules writeOffs) {
        this.world = world;
        this.writeOffs = writeOffs;
        attempts = new ActualAttempts(world, writeOffs);
        timeLimits = new ActualTimeLimits(attempts);
    }

    @Override
    public Runnable save() {
        Runnable forget = attempts.save();
        Runnable forgetLimits = timeLimits.save();
        Set<String> known = Set.copyOf(registered);
        return () -> {
            forget.run();
            forgetLimits.run();
            storages.keySet().stream().filter(host -> !known.contains(host)).forEach(attempts::unknownToBackup);
            awaitingReplay.addAll(storages.keySet());
        };
    }

    WriteOffRules writeOffs() {
        return writeOffs;
    }

    ActualTimeLimits timeLimits() {
        return timeLimits;
    }

    void enforces(String host, AttemptId id, TimeLimit limit) {
        world.trace(() -> host + " enforces " + limit + " for " + id);
        timeLimits.enforces(host, attempts.on(host, id), limit);
    }

    ActualCheckpoints saves() {
        return saves;
    }

    boolean isReplayed(String host) {
        return !awaitingReplay.contains(host);
    }

    /** The host has a new disk, and keeps its checkpoints in the storage. */
    void installed(String host, String journalId, SimulatedStorage storage) {
        writeOffs.installed(host, journalId);
        attempts.lostDisk(host);
        SimulatedStorage before = storages.put(host, storage);
        if (before != null && before != storage) {
            saves.giveUp(before);
            reinstalled.add(host);
        }
    }

    /**
     * Whether the job may have saved on a disk that has been lost, or in a folder that too few of its hosts are left to
     * read.
     */
    boolean mayBeUnableToResume(String job, List<String> goneHosts) {
        return attempts.of(job).stream()
                .map(actual -> actual.assignment)
                .filter(work -> work.spec().policy().cooperates())
                .anyMatch(work -> !Collections.disjoint(work.hosts(), reinstalled)
                        || (work.hosts().size() > 1 && !Collections.disjoint(work.hosts(), goneHosts)));
    }

    /** {@code capacity} is null for a host with an old executor. */
    void built(String host, HostCapacity capacity) {
        capacities.put(host, capacity);
    }

    void capped(String queue, int gpus) {
        caps.put(queue, gpus);
    }

    void cancelled(String job) {
        attempts.cancel(job);
    }

    /**
     * From now on a replica may rightly be stopped, because the service, its traffic or a host has changed, or another
     * queue may need its guaranteed GPUs.
     */
    void allowReplicaStops() {
        replicaStopsAllowed = true;
    }

    boolean areReplicaStopsAllowed() {
        return replicaStopsAllowed;
    }

    /** The allocator has committed the messages. */
    void decided(List<Message> messages) {
        List<AssignmentSet> sets = Message.among(messages, AssignmentSet.class).stream()
                .filter(set -> set.historyAfter() == null)
                .toList();
        Set<String> replayedHosts = sets.stream()
                .map(AssignmentSet::host)
                .filter(awaitingReplay::contains)
                .collect(Collectors.toSet());
        awaitingReplay.removeAll(replayedHosts);
        for (AssignmentSet set : Message.among(messages, AssignmentSet.class)) {
            set.attempts().forEach(work -> attempts.assigned(set, work, isRememberedBy(replayedHosts, work)));
        }
        for (AssignmentSet set : sets) {
            sharing.checkGpus(set.attempts());
            sharing.checkHost(set.host(), capacities.get(set.host()), set.attempts());
        }
        messages.forEach(this::decided);
    }

    private boolean isRememberedBy(Set<String> hosts, Assignment work) {
        ActualAttempt actual = attempts.get(work.id());
        return actual != null
                && !Collections.disjoint(hosts, actual.journalledBy)
                && actual.assignment.hosts().equals(work.hosts())
                && actual.assignment.rendezvous().equals(work.rendezvous());
    }

    private void decided(Message message) {
        if (message instanceof HostRegistered host) {
            registered.add(host.host());
        } else if (message instanceof HostUnregistered deleted) {
            registered.remove(deleted.host());
            writeOffs.deleted(deleted.host());
            saves.giveUp(storages.get(deleted.host()));
        } else if (message instanceof JobChanged change) {
            change.attempts().forEach(attempt -> checkStatus(change.jobId(), attempt));
            checkNotFailedByEviction(change);
            if (change.timeLimit() != null) {
                timeLimits.decided(change.jobId(), change.timeLimit());
            }
        } else if (message instanceof ReplicaChanged change) {
            checkStatus(change.replica(), change.attempt());
        }
    }

    /**
     * Checks the allocator's status of an attempt. Reporting an end frees GPUs and may start the job again, so it must
     * not come before the real end.
     */
    private void checkStatus(String job, Attempt reported) {
        ActualAttempt actual = attempts.get(new AttemptId(job, reported.number()));
        actual.forgotten = false;
        if (reported.outcome() != null && actual.reportedEnd == null) {
            boolean mayBeWrong = reported.outcome() != Outcome.SUCCEEDED || attempts.isInDoubt(job);
            actual.mayBeReportedWrongly = mayBeWrong && attempts.mayBeWrittenOff(actual);
            actual.reportedEnd = reported;
            anySuccessWasReplayed |= actual.beforeRestore && reported.outcome() == Outcome.SUCCEEDED;
            ENDINGS_ARE_TRUE.require(
                    actual.mayBeReportedWrongly || actual.endedAs(reported.outcome()),
                    () -> reported + " is said of " + actual);
        }
    }

    void allowEvictions(String host) {
        evictingHosts.add(host);
    }

    /** Only a job that a restored stack knows from a host alone has no further attempt. */
    private void checkNotFailedByEviction(JobChanged change) {
        List<Attempt> latest = change.attempts();
        HEALTHY_WORK_IS_NOT_KILLED.require(
                change.state() != JobState.FAILED
                        || latest.isEmpty()
                        || latest.get(latest.size() - 1).outcome() != Outcome.EVICTED
                        || attempts.get(new AttemptId(
                                        change.jobId(),
                                        latest.get(latest.size() - 1).number()))
                                .beforeRestore,
                () -> "an eviction ends " + change);
    }

    void journalled(String host, AttemptId id) {
        attempts.journalled(host, id);
    }

    void started(String host, Assignment work, Instant at) {
        world.trace(() -> host + " starts " + work.id() + " on " + work.gpus());
        ActualAttempt actual = attempts.on(host, work.id());
        String job = work.id().jobId();
        boolean inDoubt = attempts.isInDoubt(job);
        NO_ATTEMPT_STARTS_TWICE.require(
                (actual.startedRanks.add(work.hosts().indexOf(host)) && !actual.ends.containsKey(host)) || inDoubt,
                () -> host + " starts " + actual);
        actual.starts.put(host, at);
        for (ActualAttempt other : attempts.of(job)) {
            A_JOB_RUNS_ONCE.require(
                    other == actual
                            || !(isRunning(other) || other.succeeded())
                            || inDoubt
                            || attempts.mayBeWrittenOff(other)
                            || attempts.mayBeWrittenOff(actual),
                    () -> actual + " starts after " + other);
        }
        if (attempts.of(job).stream().noneMatch(attempts::mayBeWrittenOff) && !inDoubt) {
            saves.check(work, host, storages.get(host));
        }
        running.add(new RunningPart(host, work, actual));
        List<RunningPart> here =
                running.stream().filter(part -> part.host().equals(host)).toList();
        sharing.checkGpus(here.stream().map(RunningPart::work).toList());
        sharing.checkHost(
                host,
                capacities.get(host),
                here.stream()
                        .filter(part -> !isUnaccountedFor(part.attempt()))
                        .map(RunningPart::work)
                        .toList());
        String queue = work.spec().queue();
        double held = running.stream()
                .filter(part -> part.work().spec().queue().equals(queue) && !isUnaccountedFor(part.attempt()))
                .mapToDouble(part -> part.work().gpus().size()
                        * part.work().spec().resources().partOfGpu())
                .sum();
        NO_CAP_IS_PASSED.require(
                held <= caps.getOrDefault(queue, Integer.MAX_VALUE), () -> queue + " runs on " + held + " GPUs");
    }

    /**
     * Whether the attempt does not count towards its queue's cap, nor its host's cores, memory and ports. That includes a replica that a restored stack does
     * not know, and stops for running another spec.
     */
    private boolean isUnaccountedFor(ActualAttempt actual) {
        return attempts.mayBeWrittenOff(actual)
                || (actual.forgotten && actual.assignment.serving() != null && replicaStopsAllowed);
    }

    /**
     * Work may be stopped only if it was cancelled, another part of it went wrong, it is a spot job that is preempted,
     * or it is a job on a host that an admin has ordered to evict.
     */
    void stopping(String host, AttemptId id, Outcome outcome) {
        world.trace(() -> host + " stops " + id + " as " + outcome);
        ActualAttempt actual = attempts.on(host, id);
        Assignment work = actual.assignment;
        boolean hasCause;
        if (outcome == Outcome.PREEMPTED) {
            hasCause = work.spec().policy().jobClass() == JobClass.SPOT
                    || (work.serving() == null && work.hosts().stream().anyMatch(evictingHosts::contains));
        } else if (work.serving() != null) {
            hasCause = replicaStopsAllowed || writeOffs.anyWasUnreachable() || attempts.mayBeWrittenOff(actual);
        } else {
            hasCause = attempts.isCancelled(id.jobId())
                    || actual.wentWrong()
                    || (actual.preempted && actual.beforeRestore)
                    || attempts.mayBeWrittenOff(actual);
        }
        HEALTHY_WORK_IS_NOT_KILLED.require(hasCause, () -> host + " stops as " + outcome + " " + actual);
    }

    void saved(String host, Assignment work) {
        world.trace(() -> host + " saves " + work.id());
        saves.saved(work, host, storages.get(host));
    }

    void ended(String host, AttemptId id, End end) {
        world.trace(() -> host + " ends " + id + " as " + end.outcome());
        ActualAttempt actual = attempts.on(host, id);
        actual.ends.putIfAbsent(host, end);
        timeLimits.ended(host, actual);
        running.removeIf(part -> part.attempt() == actual && part.host().equals(host));
    }

    private boolean isRunning(ActualAttempt actual) {
        return running.stream().anyMatch(part -> part.attempt() == actual);
    }

    /**
     * Checks that each entry of the usage ledger matches an attempt that ran. With {@code complete}, also that none is
     * missing or still open.
     */
    void checkLedger(Map<String, Hold> ledger, boolean complete) {
        Set<String> explained = new HashSet<>();
        for (ActualAttempt actual : attempts.all()) {
            AttemptId id = actual.assignment.id();
            String key = actual.assignment.serving() == null
                    ? id.jobId() + "/" + id.number()
                    : Names.DEFAULT_POOL + "/" + id.jobId();
            Hold hold = ledger.get(key);
            explained.add(key);
            THE_LEDGER_ADDS_UP.require(
                    attempts.get(id) != actual || fits(hold, actual, complete),
                    () -> hold + " is entered for " + actual);
        }
        THE_LEDGER_ADDS_UP.require(
                explained.containsAll(ledger.keySet()), () -> "no attempt explains some of " + ledger.keySet());
    }

    private boolean fits(Hold hold, ActualAttempt actual, boolean complete) {
        if (hold == null) {
            return !complete || actual.starts.isEmpty() || actual.forgotten || attempts.mayBeWrittenOff(actual);
        }
        if (actual.starts.isEmpty() || hold.gpus() != actual.gpus()) {
            return attempts.isInDoubt(actual.assignment.id().jobId());
        }
        if (hold.endedAt() == null) {
            return !complete;
        }
        return attempts.mayBeWrittenOff(actual)
                || hold.equals(new Hold(
                        actual.assignment.spec().queue(),
                        actual.gpus(),
                        actual.cpuJobCores(),
                        actual.firstStart(),
                        actual.lastEnd()));
    }

    /** Checks that an ended job shows each of its attempts as it ended, and succeeded at most once. */
    void checkEndedJob(JobView job) {
        timeLimits.checkEndedJob(job);
        List<Attempt> reportedEnds = attempts.of(job.id()).stream()
                .map(actual -> actual.reportedEnd)
                .filter(Objects::nonNull)
                .sorted(Comparator.comparing(Attempt::number))
                .toList();
        ENDINGS_ARE_TRUE.require(job.attempts().equals(reportedEnds), () -> job + " should show " + reportedEnds);
        long successes = reportedEnds.stream()
                .filter(attempt -> attempt.outcome() == Outcome.SUCCEEDED)
                .count();
        ENDINGS_ARE_TRUE.require(
                successes == (job.state() == JobState.SUCCEEDED ? 1 : 0)
                        && (job.state() != JobState.CANCELLED
                                || attempts.isCancelled(job.id())
                                || attempts.isInDoubt(job.id())),
                () -> "nothing explains the state of " + job);
    }

    /**
     * The attempts that still run, that the allocator has not reported as ended, or that a restored stack has yet to
     * replay.
     */
    List<ActualAttempt> unfinished() {
        return attempts.all().stream()
                .filter(actual -> isRunning(actual) || (actual.reportedEnd == null && needsReportedEnd(actual)))
                .toList();
    }

    private boolean needsReportedEnd(ActualAttempt actual) {
        return !actual.forgotten || (actual.assignment.serving() == null && !attempts.mayBeWrittenOff(actual));
    }

    List<ActualAttempt> attempts() {
        return attempts.all();
    }

    /** The rare cases that occurred in this run, so that the test can check that the seeds cover them. */
    List<String> rareCases() {
        List<String> rareCases = new ArrayList<>(sharing.seen());
        if (anySuccessWasReplayed) {
            rareCases.add("a success from before a restore");
        }
        if (saves.anyResumedFromOwnFolder()) {
            rareCases.add("a checkpoint that one host can read");
        }
        if (timeLimits.anyChangedOnTwoHosts()) {
            rareCases.add(ActualTimeLimits.CHANGED_WHILE_RUNNING);
        }
        return rareCases;
    }
}
