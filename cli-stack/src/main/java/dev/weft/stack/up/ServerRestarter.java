package dev.weft.stack.up;

import dev.weft.client.console.Text;
import dev.weft.stack.servers.EmbeddedServer;
import dev.weft.platform.Unhealthy;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.health.contributor.Health;
import org.springframework.core.NestedExceptionUtils;

/** Starts an embedded server again after it has failed, as soon as the disk has room, and ends the stack if that is no use. */
final class ServerRestarter {
    private static final Logger LOG = LoggerFactory.getLogger(ServerRestarter.class);

    /** Failures in a row that the disk does not explain. */
    private static final int MAX_FAILURES = 5;

    /** A server that has run for this long starts its count afresh. */
    private static final Duration STEADY = Duration.ofMinutes(10);

    private static final Duration PAUSE_AFTER_FAILED_START = Duration.ofSeconds(2);
    private static final Duration START_LIMIT = Duration.ofMinutes(5);

    private final EmbeddedServer server;
    private final ReserveFile reserve;
    private final Consumer<String> say;
    private final Consumer<String> end;
    private volatile boolean down;
    private int failures;
    private long lastFailureNanos;

    /** {@code say} takes a line for the terminal, and {@code end} the reason why the stack cannot go on. */
    ServerRestarter(EmbeddedServer server, ReserveFile reserve, Consumer<String> say, Consumer<String> end) {
        this.server = server;
        this.reserve = reserve;
        this.say = say;
        this.end = end;
    }

    /** Called a few times a second, by one thread. */
    void check() {
        if (!down && server.hasFailed()) {
            down = true;
            say.accept(server.name()
                    + (reserve.wasShortRecently()
                            ? " has stopped, because the disk is full. It starts again once there is room."
                            : " has stopped, and is being started again."));
            countFailure("it keeps stopping");
        }
        if (down && failures < MAX_FAILURES && reserve.hasWorkingRoom()) {
            try {
                restart();
            } catch (InterruptedException stopping) {
                Thread.currentThread().interrupt();
            }
        }
    }

    Health health() {
        return down
                ? Unhealthy.because(server.name() + " is down")
                : Health.up().build();
    }

    @SuppressWarnings("FutureReturnValueIgnored") // It only reports the timeout.
    private void restart() throws InterruptedException {
        var returned = new CompletableFuture<Void>();
        returned.orTimeout(START_LIMIT.toMillis(), TimeUnit.MILLISECONDS).whenComplete((done, late) -> {
            if (late != null) {
                end.accept(server.name() + " did not start again within " + START_LIMIT.toMinutes() + " minutes");
            }
        });
        try {
            server.restart();
            down = false;
            say.accept(server.name() + " is back.");
        } catch (IOException | RuntimeException failure) {
            LOG.error("{} did not start again", server.name(), failure);
            countFailure(Text.printable(String.valueOf(
                    NestedExceptionUtils.getMostSpecificCause(failure).getMessage())));
            Thread.sleep(PAUSE_AFTER_FAILED_START.toMillis());
        } finally {
            returned.complete(null);
        }
    }

    private void countFailure(String cause) {
        if (reserve.wasShortRecently()) {
            return;
        }
        failures = System.nanoTime() - lastFailureNanos > STEADY.toNanos() ? 1 : failures + 1;
        lastFailureNanos = System.nanoTime();
        if (failures >= MAX_FAILURES) {
            end.accept(server.name() + " cannot be kept running: " + cause);
        }
    }
}
