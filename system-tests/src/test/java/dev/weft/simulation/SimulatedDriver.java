package dev.weft.simulation;

import dev.weft.contracts.bus.AssignmentSet.Assignment;
import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.bus.HostReport;
import dev.weft.contracts.bus.HostReport.Blame;
import dev.weft.contracts.bus.HostReport.End;
import dev.weft.contracts.bus.TimeLimit;
import dev.weft.contracts.jobs.DriverKind;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.executor.work.Driver;
import dev.weft.executor.work.Driver.Running;
import dev.weft.executor.work.LaunchPlan;
import java.time.Clock;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Stands in for a driver and its processes, which outlive an executor. It tells the {@link InvariantChecker} what
 * really runs.
 */
final class SimulatedDriver implements Driver {
    private static final double FAILURE_PROBABILITY = 0.15;

    private final SimulatedWorld world;
    private final InvariantChecker checker;
    private final String host;
    private final Clock clock;
    private final SimulatedJournal disk;
    private final Runnable onChange;
    private final Map<AttemptId, Status> records = new LinkedHashMap<>();
    private final Map<AttemptId, Assignment> launched = new HashMap<>();
    private final Set<AttemptId> stopping = new HashSet<>();
    private final Map<AttemptId, TimeLimit> limits = new HashMap<>();
    private final Map<AttemptId, TimeLimit> askedLimits = new HashMap<>();
    private final Map<AttemptId, Long> startedAt = new HashMap<>();

    SimulatedDriver(
            SimulatedWorld world,
            InvariantChecker checker,
            String host,
            Clock clock,
            SimulatedJournal disk,
            Runnable onChange) {
        this.world = world;
        this.checker = checker;
        this.host = host;
        this.clock = clock;
        this.disk = disk;
        this.onChange = onChange;
    }

    @Override
    public Set<DriverKind> kinds() {
        return Set.of(DriverKind.PROCESS);
    }

    @Override
    public Status status(AttemptId id) {
        return records.getOrDefault(id, new Absent());
    }

    @Override
    public void start(LaunchPlan launch) {
        AttemptId id = launch.assignment().id();
        if (world.injects(Fault.FAILED_LAUNCH, host)) {
            withdraw(
                    id,
                    new End(clock.instant(), Outcome.LAUNCH_FAILED, null, "no", world.oneOf(List.of(Blame.values()))));
        } else if (!records.containsKey(id)) {
            disk.commit(() -> run(launch.assignment()));
        }
    }

    private void run(Assignment work) {
        AttemptId id = work.id();
        records.put(id, new Running(clock.instant(), HostReport.HEARTBEAT));
        launched.put(id, work);
        checker.started(host, work, clock.instant());
        if (work.spec().policy().cooperates() && world.chance(0.4)) {
            world.after(world.seconds(0, 8), () -> save(id));
        }
        Outcome outcome = world.chance(FAILURE_PROBABILITY) ? Outcome.FAILED : Outcome.SUCCEEDED;
        if (work.serving() == null || outcome == Outcome.FAILED) {
            world.after(world.chance(0.2) ? world.latency() : world.seconds(1, 20), () -> exit(id, outcome));
        }
        startedAt.put(id, world.now());
        enforce(id, TimeLimit.of(work.spec()));
    }

    private void enforce(AttemptId id, TimeLimit limit) {
        limits.put(id, limit);
        checker.enforces(host, id, limit);
        if (limit.length() != null) {
            world.after(Math.max(0, startedAt.get(id) + limit.length().toMillis() - world.now()), () -> {
                if (limit.equals(limits.get(id))) {
                    exit(id, Outcome.TIMED_OUT);
                }
            });
        }
    }

    /** As a supervisor does, it takes the latest request a moment later, unless it is stopping the work. */
    @Override
    public void changeTimeLimit(AttemptId id, TimeLimit limit) {
        askedLimits.put(id, limit);
        world.after(world.latency(), () -> {
            TimeLimit asked = askedLimits.remove(id);
            if (asked != null && status(id) instanceof Running && !stopping.contains(id)) {
                enforce(id, asked);
            }
        });
    }

    @Override
    public Optional<TimeLimit> timeLimit(AttemptId id) {
        return Optional.ofNullable(limits.get(id));
    }

    /** Returns whether the attempt still runs, and so has saved. */
    boolean save(AttemptId id) {
        boolean running = status(id) instanceof Running;
        if (running) {
            checker.saved(host, launched.get(id));
        }
        return running;
    }

    @Override
    public void stop(AttemptId id, Outcome outcome) {
        if (status(id) instanceof Running && stopping.add(id)) {
            checker.stopping(host, id, outcome);
            world.after(world.seconds(0, 4), () -> exit(id, outcome));
        }
    }

    @Override
    public void signal(AttemptId id, String signal) {
        throw new UnsupportedOperationException("no simulated job names a signal");
    }

    @Override
    public void withdraw(AttemptId id, End end) {
        if (!records.containsKey(id)) {
            disk.commit(() -> conclude(id, new Ended(null, end)));
        }
    }

    private void exit(AttemptId id, Outcome outcome) {
        if (status(id) instanceof Running running) {
            int code = outcome == Outcome.SUCCEEDED ? 0 : 1;
            conclude(id, new Ended(running.startedAt(), new End(clock.instant(), outcome, code, null)));
            onChange.run();
        }
    }

    private void conclude(AttemptId id, Ended ended) {
        records.put(id, ended);
        checker.ended(host, id, ended.end());
    }

    void losePower() {
        List.copyOf(records.keySet()).forEach(id -> exit(id, Outcome.LOST));
    }

    /**
     * Drops the records of ended attempts as early as the retention of logs ever could. They are kept if a restore may
     * need them.
     */
    void forgetEnded() {
        if (!world.isEnabledOrInjected(Fault.RESTORE)) {
            records.entrySet().removeIf(record -> record.getValue() instanceof Ended && !disk.lists(record.getKey()));
        }
    }
}
