package dev.weft.simulation;

import static dev.weft.simulation.Promise.A_JOB_RUNS_ONCE;
import static dev.weft.simulation.Promise.ENDINGS_ARE_TRUE;
import static dev.weft.simulation.Promise.HEALTHY_WORK_IS_NOT_KILLED;
import static dev.weft.simulation.Promise.NO_ATTEMPT_STARTS_TWICE;
import static dev.weft.simulation.Promise.NO_CAP_IS_PASSED;
import static dev.weft.simulation.Promise.ONE_OWNER_FOR_EACH_GPU;
import static dev.weft.simulation.Promise.THE_LEDGER_ADDS_UP;

import dev.weft.admission.usage.HoldTable.Hold;
import dev.weft.contracts.api.Names;
import dev.weft.contracts.bus.AssignmentSet;
import dev.weft.contracts.bus.AssignmentSet.Assignment;
import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.bus.HostRegistered;
import dev.weft.contracts.bus.HostReport.End;
import dev.weft.contracts.bus.HostUnregistered;
import dev.weft.contracts.bus.JobChanged;
import dev.weft.contracts.bus.Message;
import dev.weft.contracts.bus.ReplicaChanged;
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
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Checks each {@link Promise} at every event that could break it, against what really runs on the hosts. */
final class Referee implements Backups.Part {
    private final World world;
    private final Excuses excuses;
    private final AttemptBook attempts;
    private final TrueSaves saves = new TrueSaves();
    private final Map<String, Storage> storages = new HashMap<>();
    private final Map<String, Truth> ownersOfGpus = new TreeMap<>();
    private final Map<String, Integer> caps = new HashMap<>();

    /** The hosts that have had no set since a restore, other than those that ask for their history. */
    private final Set<String> outOfStep = new HashSet<>();

    /** The hosts that have lost their checkpoints with their disk. */
    private final Set<String> reinstalled = new HashSet<>();

    private final Set<String> registered = new HashSet<>();
    private boolean replicasMayGo;
    private boolean anyWasTakenUp;

    Referee(World world, Excuses excuses) {
        this.world = world;
        this.excuses = excuses;
        attempts = new AttemptBook(world, excuses);
    }

    @Override
    public Runnable save() {
        Runnable forget = attempts.save();
        Set<String> known = Set.copyOf(registered);
        return () -> {
            forget.run();
            storages.keySet().stream().filter(host -> !known.contains(host)).forEach(attempts::unknownToBackup);
            outOfStep.addAll(storages.keySet());
        };
    }

    Excuses excuses() {
        return excuses;
    }

    TrueSaves saves() {
        return saves;
    }

    boolean isInStep(String host) {
        return !outOfStep.contains(host);
    }

    /** The host has a new disk, and keeps its checkpoints in the storage. */
    void installed(String host, String journalId, Storage storage) {
        excuses.installed(host, journalId);
        attempts.lostDisk(host);
        Storage before = storages.put(host, storage);
        if (before != null && before != storage) {
            saves.giveUp(before);
            reinstalled.add(host);
        }
    }

    /** Whether the job may have saved on a disk that has been lost, or in a folder that too few of its hosts are left to read. */
    boolean mayBeUnableToResume(String job, List<String> goneHosts) {
        return attempts.of(job).stream()
                .map(truth -> truth.assignment)
                .filter(work -> work.spec().cooperates())
                .anyMatch(work -> !Collections.disjoint(work.hosts(), reinstalled)
                        || (work.hosts().size() > 1 && !Collections.disjoint(work.hosts(), goneHosts)));
    }

    void capped(String queue, int gpus) {
        caps.put(queue, gpus);
    }

    void cancelled(String job) {
        attempts.cancel(job);
    }

    /** Somebody has changed the service, its traffic or a host, or may want a guarantee back, so that a replica may rightly be stopped. */
    void replicasMayGo() {
        replicasMayGo = true;
    }

    boolean mayReplicasGo() {
        return replicasMayGo;
    }

    /** The allocator has committed the messages. */
    void decided(List<Message> messages) {
        List<AssignmentSet> sets = Message.among(messages, AssignmentSet.class).stream()
                .filter(set -> set.historyAfter() == null)
                .toList();
        Set<String> tellers = sets.stream()
                .map(AssignmentSet::host)
                .filter(outOfStep::contains)
                .collect(Collectors.toSet());
        outOfStep.removeAll(tellers);
        for (AssignmentSet set : Message.among(messages, AssignmentSet.class)) {
            set.attempts().forEach(work -> attempts.assigned(set, work, isRememberedBy(tellers, work)));
        }
        sets.forEach(Referee::checkGpus);
        messages.forEach(this::decided);
    }

    private boolean isRememberedBy(Set<String> hosts, Assignment work) {
        Truth truth = attempts.get(work.id());
        return truth != null
                && !Collections.disjoint(hosts, truth.journalledBy)
                && truth.assignment.hosts().equals(work.hosts())
                && truth.assignment.rendezvous().equals(work.rendezvous());
    }

    private static void checkGpus(AssignmentSet set) {
        List<String> gpus =
                set.attempts().stream().flatMap(work -> work.gpus().stream()).toList();
        ONE_OWNER_FOR_EACH_GPU.require(Set.copyOf(gpus).size() == gpus.size(), () -> "a GPU is twice in " + set);
    }

    private void decided(Message message) {
        if (message instanceof HostRegistered host) {
            registered.add(host.host());
        } else if (message instanceof HostUnregistered deleted) {
            registered.remove(deleted.host());
            excuses.deleted(deleted.host());
            saves.giveUp(storages.get(deleted.host()));
        } else if (message instanceof JobChanged change) {
            change.attempts().forEach(attempt -> judge(change.jobId(), attempt));
        } else if (message instanceof ReplicaChanged change) {
            judge(change.replica(), change.attempt());
        }
    }

    /** An ending frees GPUs and may start the job again, so it must not come early. */
    private void judge(String job, Attempt said) {
        Truth truth = attempts.get(new AttemptId(job, said.number()));
        truth.forgotten = false;
        if (said.outcome() != null && truth.verdict == null) {
            boolean mayBeWrong = said.outcome() != Outcome.SUCCEEDED || attempts.isInDoubt(job);
            truth.hadExcuseAtVerdict = mayBeWrong && attempts.isExcused(truth);
            truth.verdict = said;
            anyWasTakenUp |= truth.beforeRestore && said.outcome() == Outcome.SUCCEEDED;
            ENDINGS_ARE_TRUE.require(
                    truth.hadExcuseAtVerdict || truth.endedAs(said.outcome()), () -> said + " is said of " + truth);
        }
    }

    void journalled(String host, AttemptId id) {
        attempts.journalled(host, id);
    }

    void started(String host, Assignment work, Instant at) {
        world.note(() -> host + " starts " + work.id() + " on " + work.gpus());
        Truth truth = attempts.on(host, work.id());
        String job = work.id().jobId();
        boolean inDoubt = attempts.isInDoubt(job);
        NO_ATTEMPT_STARTS_TWICE.require(
                (truth.startedRanks.add(work.hosts().indexOf(host)) && !truth.ends.containsKey(host)) || inDoubt,
                () -> host + " starts " + truth);
        truth.starts.put(host, at);
        for (Truth other : attempts.of(job)) {
            A_JOB_RUNS_ONCE.require(
                    other == truth
                            || !(ownersOfGpus.containsValue(other) || other.succeeded())
                            || inDoubt
                            || attempts.isExcused(other)
                            || attempts.isExcused(truth),
                    () -> truth + " starts after " + other);
        }
        if (attempts.of(job).stream().noneMatch(attempts::isExcused) && !inDoubt) {
            saves.check(work, host, storages.get(host));
        }
        for (String gpu : work.gpus()) {
            Truth other = ownersOfGpus.put(gpu, truth);
            ONE_OWNER_FOR_EACH_GPU.require(other == null, () -> work.id() + " starts on " + gpu + " beside " + other);
        }
        String queue = work.spec().queue();
        long held = ownersOfGpus.values().stream()
                .filter(owner -> owner.assignment.spec().queue().equals(queue) && !isOffTheBooks(owner))
                .count();
        NO_CAP_IS_PASSED.require(
                held <= caps.getOrDefault(queue, Integer.MAX_VALUE), () -> queue + " runs on " + held + " GPUs");
    }

    /** A restored stack stops a replica that runs a spec which it does not know. */
    private boolean isOffTheBooks(Truth truth) {
        return attempts.isExcused(truth) || (truth.forgotten && truth.assignment.serving() != null && replicasMayGo);
    }

    /** Work is stopped only for its owner, because another part of it went wrong, or because it is spot and makes way. */
    void stopping(String host, AttemptId id, Outcome outcome) {
        world.note(() -> host + " stops " + id + " as " + outcome);
        Truth truth = attempts.on(host, id);
        Assignment work = truth.assignment;
        boolean hasCause;
        if (outcome == Outcome.PREEMPTED) {
            hasCause = work.spec().jobClass() == JobClass.SPOT;
        } else if (work.serving() != null) {
            hasCause = replicasMayGo || excuses.anyWasUnreachable() || attempts.isExcused(truth);
        } else {
            hasCause = attempts.isCancelled(id.jobId())
                    || truth.wentWrong()
                    || (truth.preempted && truth.beforeRestore)
                    || attempts.isExcused(truth);
        }
        HEALTHY_WORK_IS_NOT_KILLED.require(hasCause, () -> host + " stops as " + outcome + " " + truth);
    }

    void saved(String host, Assignment work) {
        world.note(() -> host + " saves " + work.id());
        saves.saved(work, host, storages.get(host));
    }

    void ended(String host, AttemptId id, End end) {
        world.note(() -> host + " ends " + id + " as " + end.outcome());
        Truth truth = attempts.on(host, id);
        truth.ends.putIfAbsent(host, end);
        ownersOfGpus
                .entrySet()
                .removeIf(gpu -> gpu.getValue() == truth && gpu.getKey().startsWith(host + "-"));
    }

    /** The ledger holds nothing that did not run, and closes a hold on what did. Once {@code complete}, it lacks none. */
    void audit(Map<String, Hold> ledger, boolean complete) {
        Set<String> explained = new HashSet<>();
        for (Truth truth : attempts.all()) {
            AttemptId id = truth.assignment.id();
            String key = truth.assignment.serving() == null
                    ? id.jobId() + "/" + id.number()
                    : Names.DEFAULT_POOL + "/" + id.jobId();
            Hold hold = ledger.get(key);
            explained.add(key);
            THE_LEDGER_ADDS_UP.require(
                    attempts.get(id) != truth || fits(hold, truth, complete), () -> hold + " is entered for " + truth);
        }
        THE_LEDGER_ADDS_UP.require(
                explained.containsAll(ledger.keySet()), () -> "no attempt explains some of " + ledger.keySet());
    }

    private boolean fits(Hold hold, Truth truth, boolean complete) {
        if (hold == null) {
            return !complete || truth.starts.isEmpty() || truth.forgotten || attempts.isExcused(truth);
        }
        if (truth.starts.isEmpty() || hold.gpus() != truth.gpus()) {
            return attempts.isInDoubt(truth.assignment.id().jobId());
        }
        if (hold.endedAt() == null) {
            return !complete;
        }
        return attempts.isExcused(truth)
                || hold.equals(
                        new Hold(truth.assignment.spec().queue(), truth.gpus(), truth.firstStart(), truth.lastEnd()));
    }

    /** An ended job shows each of its attempts as it ended, and ran to success at most once. */
    void review(JobView job) {
        List<Attempt> verdicts = attempts.of(job.id()).stream()
                .map(truth -> truth.verdict)
                .filter(Objects::nonNull)
                .sorted(Comparator.comparing(Attempt::number))
                .toList();
        ENDINGS_ARE_TRUE.require(job.attempts().equals(verdicts), () -> job + " should show " + verdicts);
        long successes = verdicts.stream()
                .filter(attempt -> attempt.outcome() == Outcome.SUCCEEDED)
                .count();
        ENDINGS_ARE_TRUE.require(
                successes == (job.state() == JobState.SUCCEEDED ? 1 : 0)
                        && (job.state() != JobState.CANCELLED
                                || attempts.isCancelled(job.id())
                                || attempts.isInDoubt(job.id())),
                () -> "nothing explains the state of " + job);
    }

    /** The attempts that still run, that the allocator still waits for, or that a restored stack has yet to take up. */
    List<Truth> unfinished() {
        return attempts.all().stream()
                .filter(truth -> ownersOfGpus.containsValue(truth) || (truth.verdict == null && isOwedAVerdict(truth)))
                .toList();
    }

    private boolean isOwedAVerdict(Truth truth) {
        return !truth.forgotten || (truth.assignment.serving() == null && !attempts.isExcused(truth));
    }

    List<Truth> attempts() {
        return attempts.all();
    }

    /** The rarer things that this run has come across. */
    List<String> sights() {
        List<String> sights = new ArrayList<>();
        if (anyWasTakenUp) {
            sights.add("a success from before a restore");
        }
        if (saves.anyResumedFromOwnFolder()) {
            sights.add("a checkpoint that one host can read");
        }
        return sights;
    }
}
