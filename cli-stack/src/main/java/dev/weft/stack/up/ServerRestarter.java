package dev.weft.stack.up;

import dev.weft.client.console.Text;
import dev.weft.platform.Unhealthy;
import dev.weft.stack.servers.EmbeddedServer;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.health.contributor.Health;
import org.springframework.core.NestedExceptionUtils;

/** Restarts a failed embedded server as soon as the disk has space, and stops the stack if the server keeps failing. */
final class ServerRestarter {
    private static final Logger LOG = LoggerFactory.getLogger(ServerRestarter.class);

    /** The stack stops after this many failures in a row. Those caused by a full disk do not count. */
    private static final int MAX_FAILURES = 5;

    /** The count of failures starts again after this long without one. */
    private static final Duration FAILURE_COUNT_RESET = Duration.ofMinutes(10);

    private static final Duration PAUSE_AFTER_FAILED_START = Duration.ofSeconds(2);
    private static final Duration START_LIMIT = Duration.ofMinutes(5);

    private final EmbeddedServer server;
    private final ReserveFile reserve;
    private final Consumer<String> print;
    private final Consumer<String> stopStack;
    private volatile boolean down;
    private int failures;
    private long lastFailureNanos;

    /** {@code print} takes a line for the terminal, and {@code stopStack} the reason why the stack cannot go on. */
    ServerRestarter(EmbeddedServer server, ReserveFile reserve, Consumer<String> print, Consumer<String> stopStack) {
        this.server = server;
        this.reserve = reserve;
        this.print = print;
        this.stopStack = stopStack;
    }

    /** Called a few times a second, by one thread. */
    void check() {
        if (!down && server.hasFailed()) {
            down = true;
            print.accept(server.name()
                    + (reserve.wasDiskFullRecently()
                            ? " has stopped, because the disk is full. It starts again once there is room."
                            : " has stopped, and is being started again."));
            countFailure("it keeps stopping");
        }
        if (down && failures < MAX_FAILURES && reserve.hasWorkingSpace()) {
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
                stopStack.accept(server.name() + " did not start again within " + START_LIMIT.toMinutes() + " minutes");
            }
        });
        try {
            server.restart();
            down = false;
            print.accept(server.name() + " is back.");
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
        if (reserve.wasDiskFullRecently()) {
            return;
        }
        failures = System.nanoTime() - lastFailureNanos > FAILURE_COUNT_RESET.toNanos() ? 1 : failures + 1;
        lastFailureNanos = System.nanoTime();
        if (failures >= MAX_FAILURES) {
            stopStack.accept(server.name() + " cannot be kept running: " + cause);
        }
    }
}
