package dev.weft.platform;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.TimeGauge;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.context.SmartLifecycle;

/**
 * A background thread that starts and stops with its service. It calls {@link #round} in a loop, and tries again after
 * any exception.
 */
public abstract class Worker implements SmartLifecycle, HealthIndicator, MeterBinder {
    private static final Logger LOG = LoggerFactory.getLogger(Worker.class);
    private static final Duration PAUSE_AFTER_FAILURE = Duration.ofSeconds(1);
    private static final Duration STOP_TIMEOUT = Duration.ofSeconds(10);

    /** PostgreSQL's SQL state. */
    private static final String DISK_FULL = "53100";

    /** A shorter run of failures is not worth an alarm. */
    private static final Duration FAILING_LIMIT = Duration.ofSeconds(5);

    private static final Duration SHORT_ROUND_LIMIT = Duration.ofSeconds(30);

    private final Thread thread;
    private final CountDownLatch stopping = new CountDownLatch(1);

    private final Semaphore wakeUps = new Semaphore(0);
    private final BatchPacer pacer = new BatchPacer();
    private volatile long lastRoundNanos = System.nanoTime();
    private volatile @Nullable String lastTrouble;

    /** Its type tells {@link FatalErrors} that the thread's death must end the process. */
    static final class WorkerThread extends Thread {
        WorkerThread(Runnable loop, String name) {
            super(loop, name);
        }
    }

    protected Worker(String name) {
        thread = new WorkerThread(this::loop, name);
    }

    /** Does one round of work, and waits briefly if there is none. */
    protected abstract void round() throws InterruptedException, ExecutionException;

    /**
     * Called from another thread to end a round's wait. A worker that waits on anything but {@link #awaitWake}
     * overrides it.
     */
    protected void wake() {
        wakeUps.release();
    }

    /** Waits until {@link #wake} is called or the time is up, and returns whether it was woken. */
    protected final boolean awaitWake(Duration limit) throws InterruptedException {
        boolean woken = wakeUps.tryAcquire(limit.toNanos(), TimeUnit.NANOSECONDS);
        wakeUps.drainPermits();
        return woken;
    }

    /** Why the last round could not do all its work, or null. It is shown in the public health check. */
    protected @Nullable String trouble() {
        return null;
    }

    /** Whether a round that takes half a minute means that the worker is stuck. */
    protected boolean hasShortRounds() {
        return false;
    }

    /** Called on the worker's thread after the last round. */
    protected void finish() {}

    /** Pauses after a batch that was not full, so that the next one is larger. See {@link BatchPacer}. */
    protected final void restAfter(int records, long startNanos) throws InterruptedException {
        Duration rest = pacer.restAfter(records, startNanos, System.nanoTime());
        var unused = stopping.await(rest.toNanos(), TimeUnit.NANOSECONDS);
    }

    private void loop() {
        try {
            while (stopping.getCount() > 0) {
                try {
                    round();
                    String trouble = trouble();
                    if (trouble == null) {
                        lastRoundNanos = System.nanoTime();
                    }
                    lastTrouble = trouble;
                } catch (RuntimeException | ExecutionException failure) {
                    if (stopping.getCount() > 0) {
                        lastTrouble = describe(failure);
                        LOG.warn("{} will try again", thread.getName(), failure);
                        var unused = stopping.await(PAUSE_AFTER_FAILURE.toMillis(), TimeUnit.MILLISECONDS);
                    }
                }
            }
        } catch (InterruptedException stopped) {
            Thread.currentThread().interrupt();
        } finally {
            finish();
        }
    }

    @Override
    public final void start() {
        lastRoundNanos = System.nanoTime();
        thread.start();
    }

    @Override
    public final void stop() {
        stopping.countDown();
        wake();
        try {
            thread.join(STOP_TIMEOUT.toMillis());
        } catch (InterruptedException impatient) {
            Thread.currentThread().interrupt();
        }
        thread.interrupt();
    }

    @Override
    public final boolean isRunning() {
        return thread.isAlive();
    }

    @Override
    public void bindTo(MeterRegistry meters) {
        TimeGauge.builder("weft.worker.round.age", () -> System.nanoTime() - lastRoundNanos, TimeUnit.NANOSECONDS)
                .description("The time since a background thread last finished a round of work without failing")
                .tag("worker", thread.getName())
                .register(meters);
    }

    /** A fixed phrase for the kind of failure. Health is public, so it quotes nothing of the failure itself. */
    protected static String describe(Throwable failure) {
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            if (cause instanceof SQLException sql && DISK_FULL.equals(sql.getSQLState())) {
                return "PostgreSQL's disk is full";
            } else if (cause instanceof SQLException) {
                return "PostgreSQL is down, or refuses its statements";
            } else if (cause instanceof KafkaException) {
                return "Kafka does not answer";
            }
        }
        return "it keeps failing, and the log says why";
    }

    /** An {@link Error} ends the thread, since its state can no longer be trusted. */
    @Override
    public final Health health() {
        String trouble = lastTrouble;
        Duration age = Duration.ofNanos(System.nanoTime() - lastRoundNanos);
        if (thread.getState() == Thread.State.TERMINATED) {
            return Unhealthy.because("its thread has ended");
        } else if (trouble != null && age.compareTo(FAILING_LIMIT) > 0) {
            return Unhealthy.because(trouble);
        } else if (hasShortRounds() && thread.isAlive() && age.compareTo(SHORT_ROUND_LIMIT) > 0) {
            return Unhealthy.because("it has been stuck for " + age.toSeconds() + " s");
        }
        return Health.up().build();
    }
}
