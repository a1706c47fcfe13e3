package dev.weft.executor.container;

import static java.util.Objects.requireNonNullElseGet;

import dev.weft.contracts.bus.HostReport.Blame;
import dev.weft.contracts.bus.HostReport.End;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.executor.container.engine.ContainerState;
import dev.weft.executor.container.engine.Engine;
import dev.weft.executor.container.engine.EngineException;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.locks.Lock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Monitors a started container until it is removed, on the attempt's own thread. Only an answer from the engine can end
 * the attempt, because the container may still be running while the engine is unreachable.
 */
final class Keeper {
    private static final Logger LOG = LoggerFactory.getLogger(Keeper.class);

    /** An exit is noticed sooner than this, because it ends the log stream. */
    private static final Duration POLL = Duration.ofSeconds(1);

    private static final Duration POLL_STOPPING = Duration.ofMillis(200);

    /** How long to wait for a start request to take effect when its reply was lost. */
    private static final Duration START_SETTLES = Duration.ofSeconds(5);

    private final Engine engine;
    private final Lock clearing;
    private final Attempt attempt;
    private final Claim.Container container;

    /** The end to record once the container has been removed. */
    private @Nullable End verdict;

    private @Nullable Instant firstSeenUnstarted;
    private @Nullable Thread follower;
    private Instant followAgainAt = Instant.MIN;
    private boolean gpusChecked;
    private boolean owesTerm;
    private boolean terminated;

    /** @param refusal the end to record if the engine refused to start the container */
    Keeper(Engine engine, Lock clearing, Attempt attempt, Claim.Container container, @Nullable End refusal) {
        this.engine = engine;
        this.clearing = clearing;
        this.attempt = attempt;
        this.container = container;
        this.verdict = refusal;
    }

    void keep() throws InterruptedException {
        try {
            while (attempt.claim().end() == null) {
                try {
                    step();
                    attempt.silence(null);
                } catch (EngineException failure) {
                    attempt.silence(failure.reason());
                } catch (RuntimeException failure) {
                    attempt.silence(failure.toString());
                }
                if (attempt.claim().end() == null) {
                    attempt.sleep(terminated && attempt.silence() == null ? POLL_STOPPING : POLL);
                }
            }
        } finally {
            stopFollowing();
        }
    }

    private void step() throws EngineException, InterruptedException {
        if (verdict == null) {
            Optional<ContainerState> state = engine.inspect(container.id());
            if (state.isEmpty()) {
                verdict = Endings.lost("its container was removed from the engine");
            } else {
                observe(state.get());
            }
        }
        End end = verdict;
        if (end != null) {
            stopFollowing();
            engine.remove(container.id());
            attempt.timer().disarm();
            attempt.update(attempt.claim().ended(end));
        }
    }

    private void observe(ContainerState state) throws EngineException, InterruptedException {
        if (state.phase() == ContainerState.Phase.CREATED) {
            unstarted();
            return;
        }
        if (state.phase() == ContainerState.Phase.ALIVE && !gpusChecked && container.gpus() > 0) {
            try {
                AttachedGpus.checkDeviceFiles(container.id(), state.pid(), container.gpus());
                gpusChecked = true;
            } catch (LaunchFailure failure) {
                verdict = failure.end();
                return;
            }
        }
        Instant startedAt = attempt.claim().startedAt();
        if (startedAt == null) {
            startedAt = requireNonNullElseGet(state.startedAt(), Instant::now);
            attempt.update(attempt.claim().started(startedAt));
        }
        if (state.phase() == ContainerState.Phase.ALIVE) {
            follow();
            steer(startedAt);
        } else {
            finish(state);
        }
    }

    private void unstarted() {
        if (attempt.claim().startedAt() != null) {
            verdict = Endings.lost("the host or its container engine restarted");
        } else if (firstSeenUnstarted == null) {
            firstSeenUnstarted = Instant.now();
        } else if (Instant.now().isAfter(firstSeenUnstarted.plus(START_SETTLES))) {
            // Sending the start request again could run the job twice, because an engine also starts an exited
            // container.
            verdict = new LaunchFailure(Blame.HOST, "the executor or the engine stopped during the launch").end();
        }
    }

    private void steer(Instant startedAt) throws EngineException, InterruptedException {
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
        if (outcome != null && attempt.claim().stop() == null) {
            attempt.update(attempt.claim().stopping(outcome));
        }
        Claim.Stop stop = attempt.claim().stop();
        if (stop != null && !terminated) {
            // The timer may have sent SIGTERM already, and a second one could cut short the job's clean-up.
            owesTerm |= stop.outcome() != Outcome.TIMED_OUT || attempt.timer().expire();
            if (owesTerm) {
                send("TERM");
            }
            terminated = true;
        } else if (stop != null && Instant.now().isAfter(stop.at().plus(container.grace()))) {
            send("KILL");
        }
    }

    private void send(String signal) throws EngineException, InterruptedException {
        try {
            engine.signal(container.id(), signal);
        } catch (EngineException failure) {
            if (failure.isSilence()) {
                throw failure;
            }
            LOG.info("Container {} did not take SIG{}: {}", container.id(), signal, failure.reason());
        }
    }

    /** Removes the container only after its output and its end are on disk. */
    private void finish(ContainerState exited) throws EngineException, InterruptedException {
        stopFollowing();
        try {
            LogCopy.run(engine, container.id(), attempt.log(), false);
        } catch (IOException | EngineException failure) {
            if (failure instanceof EngineException unanswered && unanswered.isSilence()) {
                throw unanswered;
            }
            LOG.warn("The end of {} is missing: {}", attempt.log(), failure.toString());
            LogCopy.noteMissingEnd(attempt.log());
        }
        Claim claim = attempt.claim();
        if (claim.stop() == null && attempt.timer().hasExpired()) {
            claim = claim.stopping(Outcome.TIMED_OUT);
        }
        clearing.lockInterruptibly();
        try {
            attempt.timer().disarm();
            attempt.update(claim.ended(Endings.of(claim, container, exited, attempt.log())));
            if (attempt.isSaved()) {
                engine.remove(container.id());
            }
        } finally {
            clearing.unlock();
        }
    }

    private void follow() {
        if ((follower != null && follower.isAlive()) || Instant.now().isBefore(followAgainAt)) {
            return;
        }
        followAgainAt = Instant.now().plus(POLL);
        follower = new Thread(this::copyUntilTheStreamEnds, "weft-container-log");
        follower.setDaemon(true);
        follower.start();
    }

    private void copyUntilTheStreamEnds() {
        try {
            LogCopy.run(engine, container.id(), attempt.log(), true);
        } catch (IOException | EngineException broken) {
            LOG.debug("The copy to {} broke off, and will be taken up again: {}", attempt.log(), broken.toString());
        }
        attempt.wake();
    }

    private void stopFollowing() throws InterruptedException {
        if (follower != null) {
            follower.interrupt();
            follower.join();
            follower = null;
        }
    }
}
