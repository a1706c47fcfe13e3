package dev.weft.executor.process;

import dev.weft.contracts.bus.AssignmentSet.Assignment;
import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.bus.HostReport;
import dev.weft.contracts.bus.HostReport.Blame;
import dev.weft.contracts.bus.HostReport.End;
import dev.weft.contracts.bus.TimeLimit;
import dev.weft.contracts.jobs.DriverKind;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.contracts.jobs.RunAs;
import dev.weft.executor.disk.CurrentAccount;
import dev.weft.executor.disk.ExecutorFolders;
import dev.weft.executor.linux.ProcessIdentity;
import dev.weft.executor.work.Driver;
import dev.weft.executor.work.Driver.Absent;
import dev.weft.executor.work.Driver.Ended;
import dev.weft.executor.work.Driver.Running;
import dev.weft.executor.work.Driver.Status;
import dev.weft.executor.work.LaunchPlan;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs each attempt as a process under supervise.sh. It is not thread-safe. */
public final class ProcessDriver implements Driver {
    private static final Logger LOG = LoggerFactory.getLogger(ProcessDriver.class);

    /** A supervisor's exit is signalled, but the job's start must be polled for. It follows within milliseconds. */
    private static final Duration RECHECK_STARTING = Duration.ofMillis(10);

    /** A supervisor that an earlier executor started is not a child of this process, so its exit must be polled for. */
    private static final Duration RECHECK_ADOPTED = Duration.ofMillis(100);

    /** A shell's exit code for a process killed by a signal is above this. */
    private static final int SIGNALLED = 128;

    private final String host;
    private final Supervisor supervisor;
    private final UnaryOperator<String> busId;
    private final Clock clock;
    private final Runnable onChange;
    private final Map<AttemptId, Process> children = new HashMap<>();

    /**
     * Ends that could not be written to the attempt's folder. Each is returned once, so that it reaches the journal.
     */
    private final Map<AttemptId, End> unrecorded = new HashMap<>();

    /** For a host whose GPUs have no device files. */
    public ProcessDriver(String host, Supervisor supervisor, Clock clock, Runnable onChange) {
        this(host, supervisor, gpu -> "", clock, onChange);
    }

    /**
     * @param busId gives the PCI address of a GPU's UUID, or ""
     * @param onChange called on another thread when a status may have changed
     */
    public ProcessDriver(
            String host, Supervisor supervisor, UnaryOperator<String> busId, Clock clock, Runnable onChange) {
        this.busId = busId;
        this.host = host;
        this.supervisor = supervisor;
        this.clock = clock;
        this.onChange = onChange;
    }

    @Override
    public Set<DriverKind> kinds() {
        return supervisor.allowsJobs() ? Set.of(DriverKind.PROCESS) : Set.of();
    }

    @Override
    public Status status(AttemptId id) {
        if (!ExecutorFolders.isSafe(id)) {
            return new Ended(
                    null, launchFailure("the job's id or the attempt's number is not valid", Blame.JOB_FOR_GOOD));
        }
        AttemptFolder folder = folder(id);
        Process child = children.get(id);
        // Check liveness before reading the record, because a supervisor that is found dead has finished writing.
        boolean childAlive = child != null && child.isAlive();
        boolean claimed = folder.isClaimed();
        boolean supervised = childAlive
                || (claimed
                        && folder.supervisor().filter(ProcessIdentity::isAlive).isPresent());
        End end = folder.end().orElse(unrecorded.remove(id));
        Instant startedAt = folder.startedAt().orElse(null);
        if (end != null) {
            children.remove(id);
            return new Ended(startedAt, end);
        }
        if (supervised) {
            Duration childRecheck = startedAt == null ? RECHECK_STARTING : HostReport.HEARTBEAT;
            return new Running(startedAt, childAlive ? childRecheck : RECHECK_ADOPTED);
        }
        if (claimed) {
            sweep(id, folder);
            return new Running(startedAt, HostReport.HEARTBEAT);
        }
        children.remove(id);
        // A supervisor that failed before claiming the attempt fails the launch. One that was killed, as by Ctrl-C, is
        // started again.
        if (child != null && child.exitValue() <= SIGNALLED) {
            withdraw(
                    id, launchFailure("the job's supervisor did not start; see " + folder.supervisorLog(), Blame.HOST));
            return status(id);
        }
        return new Absent();
    }

    @Override
    public void start(LaunchPlan launch) {
        AttemptId id = launch.assignment().id();
        if (!(status(id) instanceof Absent)) {
            return;
        }
        try {
            End refusal = refusal(launch.assignment());
            if (refusal == null) {
                watch(id, supervisor.run(launch, folder(id), busId));
            } else {
                withdraw(id, refusal);
            }
        } catch (IllegalArgumentException unfit) {
            withdraw(id, launchFailure(String.valueOf(unfit.getMessage()), Blame.JOB_FOR_GOOD));
        } catch (IOException failure) {
            withdraw(id, launchFailure("host " + host + " could not start the job: " + failure, Blame.HOST));
        }
    }

    @Override
    public void stop(AttemptId id, Outcome outcome) {
        AttemptFolder folder = folder(id);
        try {
            folder.askToStop(outcome);
        } catch (IOException failure) {
            LOG.warn("Cannot stop {} yet: {}", folder.path(), failure.toString());
        }
    }

    @Override
    public void signal(AttemptId id, String signal) {
        AttemptFolder folder = folder(id);
        try {
            folder.askToSignal(signal);
        } catch (IOException failure) {
            LOG.warn("Cannot signal {}: {}", folder.path(), failure.toString());
        }
    }

    @Override
    public void changeTimeLimit(AttemptId id, TimeLimit limit) {
        AttemptFolder folder = folder(id);
        try {
            folder.askForLimit(limit);
        } catch (IOException failure) {
            LOG.warn("Cannot change the time limit of {} yet: {}", folder.path(), failure.toString());
        }
    }

    @Override
    public Optional<TimeLimit> timeLimit(AttemptId id) {
        return ExecutorFolders.isSafe(id) ? folder(id).limit() : Optional.empty();
    }

    @Override
    public void withdraw(AttemptId id, End end) {
        AttemptFolder folder = folder(id);
        try {
            folder.withdraw(end);
        } catch (IOException failure) {
            LOG.warn("Cannot record the end of {}: {}", folder.path(), failure.toString());
            if (!folder.isClaimed()) {
                unrecorded.put(id, end);
            }
        }
    }

    /**
     * Returns why this host refuses the job, or null. A refusal by its set-up does not count as a host fault, and
     * another host may take the job.
     */
    private @Nullable End refusal(Assignment assignment) throws IOException {
        RunAs user = assignment.runAs();
        if (!assignment.spec().launch().mounts().isEmpty()) {
            return launchFailure("mounts need an image; a process sees the host's own paths", Blame.JOB_FOR_GOOD);
        }
        if (!supervisor.allowsJobs()) {
            return launchFailure("host " + host + " runs only jobs that have an image", Blame.JOB);
        }
        if (user != null && user.uid() != CurrentAccount.uid() && !CurrentAccount.isRoot()) {
            return launchFailure(
                    "host " + host + " cannot run a process as uid " + user.uid() + ": its executor is not root",
                    Blame.HOST_SETUP);
        }
        return supervisor
                .whyNoSandbox()
                .filter(problem -> JobIdentity.needsSandbox(assignment))
                .map(problem -> launchFailure(
                        "only an admin's process may run as the executor's user without a sandbox, and host " + host
                                + " cannot make one " + problem + ". Until then, give the job an image"
                                + (CurrentAccount.isRoot() ? ", or submit it with a token that has a uid" : ""),
                        Blame.HOST_SETUP))
                .orElse(null);
    }

    /**
     * Kills what a dead supervisor left behind, because the GPUs are not free until the job's processes are gone too.
     */
    private void sweep(AttemptId id, AttemptFolder folder) {
        try {
            watch(id, supervisor.sweep(folder));
        } catch (IOException failure) {
            LOG.warn("Cannot clean up after {} yet: {}", folder.path(), failure.toString());
        }
    }

    /**
     * Only a clean exit wakes the host. A failed child waits for the next recheck, so that restarting it cannot become
     * a busy loop.
     */
    @SuppressWarnings("FutureReturnValueIgnored")
    private void watch(AttemptId id, Process child) {
        children.put(id, child);
        child.onExit().thenAccept(exited -> {
            if (exited.exitValue() == 0) {
                onChange.run();
            }
        });
    }

    private End launchFailure(String detail, Blame blame) {
        return new End(clock.instant(), Outcome.LAUNCH_FAILED, null, detail, blame);
    }

    private AttemptFolder folder(AttemptId id) {
        return new AttemptFolder(supervisor.data(), host, id);
    }
}
