package dev.weft.stack.up;

import dev.weft.client.local.StackDataFolder;
import dev.weft.stack.servers.EmbeddedServer;
import java.io.IOException;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/** Runs the threads that manage the disk reserve and restart failed embedded servers. */
@SuppressWarnings("FutureReturnValueIgnored") // Each task handles its own failures, and ends with the threads.
final class StackMonitor implements AutoCloseable {
    private static final Duration DISK_INTERVAL = Duration.ofMillis(50);
    private static final Duration SERVER_INTERVAL = Duration.ofMillis(250);

    /** One for the disk, and one for each server. */
    private final ScheduledExecutorService threads = new ScheduledThreadPoolExecutor(
            3, new CustomizableThreadFactory("weft-watch-"), new ThreadPoolExecutor.DiscardPolicy());

    private final Map<String, HealthIndicator> health = new ConcurrentHashMap<>();
    private final ReserveFile reserve;
    private final Consumer<String> print;
    private final Consumer<String> stopStack;

    /** {@code print} takes a line for the terminal, and {@code stopStack} the reason why the stack cannot go on. */
    StackMonitor(StackDataFolder folder, Consumer<String> print, Consumer<String> stopStack) throws IOException {
        this.reserve = ReserveFile.open(folder);
        this.print = print;
        this.stopStack = cause -> stopStack.accept(cause + " (logs: " + folder.logs() + ")");
        health.put("disk", reserve::health);
        threads.scheduleWithFixedDelay(reserve::adjust, 0, DISK_INTERVAL.toMillis(), TimeUnit.MILLISECONDS);
    }

    /** Call this once the server has started. */
    void restartOnFailure(EmbeddedServer server) {
        var restarter = new ServerRestarter(server, reserve, print, stopStack);
        health.put("embedded-" + server.name().toLowerCase(Locale.ROOT), restarter::health);
        threads.scheduleWithFixedDelay(restarter::check, 0, SERVER_INTERVAL.toMillis(), TimeUnit.MILLISECONDS);
    }

    void failedToStart(EmbeddedServer server) {
        stopStack.accept(server.name()
                + (reserve.wasDiskFullRecently()
                        ? " cannot start on a full disk"
                        : " met a fatal error as it started"));
    }

    /** The health indicators, keyed by the names under which the gateway shows them. */
    Map<String, HealthIndicator> health() {
        return health;
    }

    /** A restart that is under way is left to finish, and closing its server waits for that. */
    @Override
    public void close() {
        threads.shutdown();
    }
}
