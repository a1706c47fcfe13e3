package dev.weft.executor.container;

import static java.util.Objects.requireNonNullElseGet;

import dev.weft.contracts.bus.HostReport.Blame;
import dev.weft.contracts.bus.HostReport.End;
import dev.weft.contracts.bus.TimeLimit;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.executor.container.engine.ContainerState;
import dev.weft.executor.container.engine.Engine;
import dev.weft.executor.container.engine.EngineException;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.locks.Lock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Monitors a started container until it is removed, on the attempt's own thread. Only an answer from the engine can end
 * the attempt, because the container may still be running while the engine is unreachable.
 */
final class ContainerMonitor {
    private static final Logger LOG = LoggerFactory.getLogger(ContainerMonitor.class);

    /** An exit is noticed sooner than this, because it ends the log stream. */
    private static final Duration POLL = Duration.ofSeconds(1);

    private static final Duration POLL_STOPPING = Duration.ofMillis(200);

    /** How long to wait for a start request to take effect when its reply was lost. */
    private static final Duration START_WAIT = Duration.ofSeconds(5);

    private final Engine engine;
    private final Lock removalLock;
    private final ContainerAttempt attempt;
    private ContainerRecord.Container container;

    /** The end to record once the container has been removed. */
    private @Nullable End pendingEnd;

    private @Nullable Instant firstSeenUnstarted;
    private @Nullable Thread logCopier;
    private Instant copyAgainAt = Instant.MIN;
    private boolean gpusChecked;
    private boolean mustSendTerm;
    private boolean terminated;

    /** @param refusal the end to record if the engine refused to start the container */
    ContainerMonitor(
            Engine engine,
            Lock removalLock,
            ContainerAttempt attempt,
            ContainerRecord.Container container,
            @Nullable End refusal) {
        this.engine = engine;
        this.removalLock = removalLock;
        this.attempt = attempt;
        this.container = container;
        this.pendingEnd = refusal;
    }

    void monitor() throws InterruptedException {
        try {
            while (attempt.record().end() == null) {
                try {
                    step();
                    attempt.engineError(null);
                } catch (EngineException failure) {
                    attempt.engineError(failure.reason());
                } catch (RuntimeException failure) {
                    attempt.engineError(failure.toString());
                }
                if (attempt.record().end() == null) {
                    attempt.sleep(terminated && attempt.engineError() == null ? POLL_STOPPING : POLL);
                }
            }
        } finally {
            attempt.unfinishedLines().stop();
            stopCopyingLog();
        }
    }

    private void step() throws EngineException, InterruptedException {
        if (pendingEnd == null) {
            Optional<ContainerState> state = engine.inspect(container.id());
            if (state.isEmpty()) {
                pendingEnd = ContainerExits.lost("its container was removed from the engine");
            } else {
                observe(state.get());
            }
        }
        End end = pendingEnd;
        if (end != null) {
            stopCopyingLog();
            engine.remove(container.id());
            attempt.timer().disarm();
            attempt.update(attempt.record().ended(end));
        }
    }

    private void observe(ContainerState state) throws EngineException, InterruptedException {
        if (state.phase() == ContainerState.Phase.CREATED) {
            handleNotStarted();
            return;
        }
        if (state.phase() == ContainerState.Phase.ALIVE && !gpusChecked && container.gpus() > 0) {
            try {
                AttachedGpuCheck.checkDeviceFiles(container.id(), state.pid(), container.gpus());
                gpusChecked = true;
            } catch (LaunchFailure failure) {
                pendingEnd = failure.end();
                return;
            }
        }
        Instant startedAt = attempt.record().startedAt();
        if (startedAt == null) {
            startedAt = requireNonNullElseGet(state.startedAt(), Instant::now);
            attempt.update(attempt.record().started(startedAt));
        }
        if (state.phase() == ContainerState.Phase.ALIVE) {
            copyLog();
            attempt.unfinishedLines().listen(engine, container.id());
            signalOrStop(startedAt);
        } else {
            finish(state);
        }
    }

    private void handleNotStarted() {
        if (attempt.record().startedAt() != null) {
            pendingEnd = ContainerExits.lost("the host or its container engine restarted");
        } else if (firstSeenUnstarted == null) {
            firstSeenUnstarted = Instant.now();
        } else if (Instant.now().isAfter(firstSeenUnstarted.plus(START_WAIT))) {
            // Sending the start request again could run the job twice, because an engine also starts an exited
            // container.
            pendingEnd = new LaunchFailure(Blame.HOST, "the executor or the engine stopped during the launch").end();
        }
    }

    private void signalOrStop(Instant startedAt) throws EngineException, InterruptedException {
        for (String signal = attempt.nextSignal(); signal != null; signal = attempt.nextSignal()) {
            send(signal);
        }
        Outcome outcome = attempt.timer().hasExpired() ? Outcome.TIMED_OUT : attempt.askedToStop();
        Duration limit = container.timeLimit();
        if (outcome == null
                && limit != null
                && Duration.between(startedAt, Instant.now()).compareTo(limit) >= 0) {
            outcome = Outcome.TIMED_OUT;
        }
        if (outcome == null && attempt.record().stop() == null) {
            takeAskedLimit(startedAt);
        }
        boolean overMemory = ContainerExits.memoryStop(attempt.log()).isPresent();
        if (outcome == null && overMemory) {
            outcome = Outcome.FAILED;
        }
        if (outcome != null && attempt.record().stop() == null) {
            attempt.update(attempt.record().stopping(outcome));
        }
        if (overMemory) {
            terminated = true;
            send("KILL");
            return;
        }
        ContainerRecord.Stop stop = attempt.record().stop();
        if (stop != null && !terminated) {
            // The timer may have sent SIGTERM already, and a second one could cut short the job's clean-up.
            mustSendTerm |=
                    stop.outcome() != Outcome.TIMED_OUT || attempt.timer().expire(container);
            if (mustSendTerm) {
                send("TERM");
            }
            terminated = true;
        } else if (stop != null && Instant.now().isAfter(stop.at().plus(container.grace()))) {
            send("KILL");
        }
    }

    /**
     * Call this only before the present limit has passed, since its timer then cannot be about to fire. The new limit counts as
     * taken once it is on disk, and so its timer must be the only one by then.
     */
    private void takeAskedLimit(Instant startedAt) {
        TimeLimit asked = attempt.askedLimit().orElse(null);
        if (asked == null || Objects.equals(asked.length(), container.timeLimit())) {
            return;
        }
        ContainerRecord.Container changed = container.with(asked);
        try {
            attempt.timer().arm(changed, startedAt);
            attempt.save(attempt.record().with(changed));
            container = changed;
        } catch (IOException failure) {
            LOG.warn("Cannot change the time limit of {} yet: {}", attempt.log(), failure.toString());
            attempt.timer().armIfPossible(container, startedAt);
        }
    }

    private void send(String signal) throws EngineException, InterruptedException {
        try {
            engine.signal(container.id(), signal);
        } catch (EngineException failure) {
            if (failure.isUnanswered()) {
                throw failure;
            }
            LOG.info("Container {} did not take SIG{}: {}", container.id(), signal, failure.reason());
        }
    }

    /** Removes the container only after its output and its end are on disk. */
    private void finish(ContainerState exited) throws EngineException, InterruptedException {
        stopCopyingLog();
        try {
            LogCopy.run(engine, container.id(), attempt.log(), false);
        } catch (IOException | EngineException failure) {
            if (failure instanceof EngineException unanswered && unanswered.isUnanswered()) {
                throw unanswered;
            }
            LOG.warn("The end of {} is missing: {}", attempt.log(), failure.toString());
            LogCopy.noteMissingEnd(attempt.log());
        }
        ContainerRecord record = attempt.record();
        if (record.stop() == null && attempt.timer().hasExpired()) {
            record = record.stopping(Outcome.TIMED_OUT);
        }
        removalLock.lockInterruptibly();
        try {
            attempt.timer().disarm();
            attempt.update(record.ended(ContainerExits.of(record, container, exited, attempt.log())));
            if (attempt.isSaved()) {
                engine.remove(container.id());
            }
        } finally {
            removalLock.unlock();
        }
    }

    private void copyLog() {
        if ((logCopier != null && logCopier.isAlive()) || Instant.now().isBefore(copyAgainAt)) {
            return;
        }
        copyAgainAt = Instant.now().plus(POLL);
        logCopier = new Thread(this::copyUntilTheStreamEnds, "weft-container-log");
        logCopier.setDaemon(true);
        logCopier.start();
    }

    private void copyUntilTheStreamEnds() {
        try {
            LogCopy.run(engine, container.id(), attempt.log(), true);
        } catch (IOException | EngineException broken) {
            LOG.debug("The copy to {} broke off, and will be taken up again: {}", attempt.log(), broken.toString());
        }
        attempt.wake();
    }

    private void stopCopyingLog() throws InterruptedException {
        if (logCopier != null) {
            logCopier.interrupt();
            logCopier.join();
            logCopier = null;
        }
    }
}
