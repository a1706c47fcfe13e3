package dev.weft.executor.container;

import static java.util.Objects.requireNonNullElseGet;

import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.bus.HostReport.Blame;
import dev.weft.contracts.bus.HostReport.End;
import dev.weft.contracts.bus.TimeLimit;
import dev.weft.contracts.jobs.DriverKind;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.executor.container.engine.Engine;
import dev.weft.executor.container.engine.EngineException;
import dev.weft.executor.disk.ExecutorFolders;
import dev.weft.executor.work.Driver;
import dev.weft.executor.work.LaunchPlan;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs each attempt as a container. It is not thread-safe, and no call blocks on the engine. */
public final class ContainerDriver implements Driver {
    private static final Logger LOG = LoggerFactory.getLogger(ContainerDriver.class);

    private final String host;
    private final Containers containers;
    private final ContainerPlanner planner;
    private final Runnable onChange;

    /** The attempts in progress, and the ended ones whose record could not be saved. */
    private final Map<AttemptId, ContainerAttempt> attempts = new HashMap<>();

    ContainerDriver(String host, Containers containers, ContainerPlanner planner, Runnable onChange) {
        this.host = host;
        this.containers = containers;
        this.planner = planner;
        this.onChange = onChange;
    }

    /**
     * Whether the attempt's container was started and has no recorded end. It reads only the disk, and does not call
     * the engine.
     */
    public static boolean isUnfinished(ExecutorFolders data, String host, AttemptId id) {
        return ContainerRecord.read(data.attempt(host, id))
                .filter(record -> record.end() == null)
                .isPresent();
    }

    /** Whether this driver is responsible for the attempt. */
    public boolean has(AttemptId id) {
        return attempts.containsKey(id) || (ExecutorFolders.isSafe(id) && ContainerRecord.isIn(folder(id)));
    }

    /** Why the engine cannot be asked about the attempt, or empty if it can. */
    public Optional<String> engineError(AttemptId id) {
        return Optional.ofNullable(attempts.get(id)).map(ContainerAttempt::engineError);
    }

    @Override
    public Set<DriverKind> kinds() {
        return containers.engines().found().isPresent() ? Set.of(DriverKind.CONTAINER) : Set.of();
    }

    @Override
    public Status status(AttemptId id) {
        Optional<ContainerAttempt> attempt = find(id);
        Status status = attempt.map(ContainerAttempt::status).orElseGet(Absent::new);
        if (status instanceof Ended && attempt.orElseThrow().isSaved()) {
            attempts.remove(id);
        }
        return status;
    }

    @Override
    public void start(LaunchPlan launch) {
        AttemptId id = launch.assignment().id();
        if (has(id)) {
            return;
        }
        ContainerAttempt attempt = add(id, ContainerRecord.NONE);
        attempt.askForLimit(TimeLimit.of(launch.assignment().spec()));
        containers.runAttempt(folder(id), () -> launch(attempt, launch));
    }

    @Override
    public void stop(AttemptId id, Outcome outcome) {
        find(id).ifPresent(attempt -> attempt.askToStop(outcome));
    }

    @Override
    public void signal(AttemptId id, String signal) {
        find(id).ifPresent(attempt -> attempt.askToSignal(signal));
    }

    @Override
    public void changeTimeLimit(AttemptId id, TimeLimit limit) {
        find(id).ifPresent(attempt -> attempt.askForLimit(limit));
    }

    @Override
    public Optional<TimeLimit> timeLimit(AttemptId id) {
        ContainerAttempt attempt = attempts.get(id);
        return attempt != null
                ? attempt.timeLimit()
                : ContainerRecord.read(folder(id)).flatMap(ContainerRecord::timeLimit);
    }

    @Override
    public OptionalLong unloggedOutput(AttemptId id) {
        return find(id).map(attempt -> attempt.unfinishedLines().count()).orElse(OptionalLong.empty());
    }

    @Override
    public void withdraw(AttemptId id, End end) {
        if (!has(id)) {
            try {
                add(id, ContainerRecord.NONE).update(ContainerRecord.NONE.ended(end));
            } catch (InterruptedException closing) {
                attempts.remove(id);
                Thread.currentThread().interrupt();
            }
        }
    }

    /** Adopts the attempt if an earlier executor left a record of it. */
    private Optional<ContainerAttempt> find(AttemptId id) {
        if (attempts.containsKey(id)) {
            return Optional.of(attempts.get(id));
        }
        return ContainerRecord.read(folder(id)).map(record -> {
            ContainerAttempt attempt = add(id, record);
            if (record.end() == null) {
                containers.runAttempt(folder(id), () -> adopt(attempt));
            }
            return attempt;
        });
    }

    private void launch(ContainerAttempt attempt, LaunchPlan launch) throws InterruptedException {
        EngineFinder.Found found = containers.engines().probe().orElse(null);
        if (found == null) {
            String detail = "host " + host + " cannot run containers: "
                    + containers.engines().problem();
            attempt.update(ContainerRecord.NONE.ended(new LaunchFailure(Blame.HOST, detail).end()));
            return;
        }
        End unstarted;
        try {
            unstarted = new ContainerStarter(containers, found, attempt, launch)
                    .start(planner)
                    .map(end -> withoutSecrets(end, launch))
                    .orElse(null);
        } catch (RuntimeException failure) {
            String detail = "cannot start the container: " + failure;
            unstarted = withoutSecrets(new LaunchFailure(Blame.HOST, detail).end(), launch);
        }
        if (unstarted == null || attempt.record().container() != null) {
            monitor(attempt, unstarted);
            return;
        }
        attempt.update(ContainerRecord.NONE.ended(unstarted));
        try {
            found.engine()
                    .remove(containers.labels().name(host, launch.assignment().id()));
        } catch (EngineException failure) {
            LOG.debug("A container that was never started may be left for the next sweep: {}", failure.reason());
        }
    }

    /** Starts the time limit's timer again, because it may have died, or an earlier release may not have set one. */
    private void adopt(ContainerAttempt attempt) throws InterruptedException {
        ContainerRecord record = attempt.record();
        if (record.container() != null) {
            attempt.timer().armIfPossible(record.container(), requireNonNullElseGet(record.startedAt(), Instant::now));
        }
        monitor(attempt, null);
    }

    private void monitor(ContainerAttempt attempt, @Nullable End refusal) throws InterruptedException {
        ContainerRecord.Container container = attempt.record().container();
        if (container != null) {
            Engine engine = containers.engines().at(Path.of(container.socket()));
            new ContainerMonitor(engine, containers.removalLock(), attempt, container, refusal).monitor();
        }
    }

    /** Masks secrets in the detail, because an engine's error may quote the request. */
    private static End withoutSecrets(End end, LaunchPlan launch) {
        String detail = end.detail();
        if (detail == null) {
            return end;
        }
        for (String secret : launch.secrets().env().values()) {
            detail = secret.isBlank() ? detail : detail.replace(secret.strip(), "***");
        }
        return new End(end.at(), end.outcome(), end.exitCode(), detail, end.blame());
    }

    private ContainerAttempt add(AttemptId id, ContainerRecord record) {
        ContainerAttempt attempt =
                new ContainerAttempt(folder(id), containers.data().log(host, id), record, onChange);
        attempts.put(id, attempt);
        return attempt;
    }

    private Path folder(AttemptId id) {
        return containers.data().attempt(host, id);
    }
}
