package dev.weft.executor.container;

import static dev.weft.executor.TestExecutor.eventually;

import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.bus.HostReport.End;
import dev.weft.contracts.bus.TimeLimit;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.executor.disk.ExecutorFolders;
import dev.weft.executor.exec.HostExecSessions;
import dev.weft.executor.hosts.RoutingDriver;
import dev.weft.executor.process.ProcessDriver;
import dev.weft.executor.process.Supervisor;
import dev.weft.executor.work.Driver;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** One host's drivers on a real data folder, without a reconciler. */
final class DriverFixture implements AutoCloseable {
    static final String HOST = "host-1";
    static final Duration GRACE = Duration.ofSeconds(2);

    /** Waits for {@link #release}, in either kind of job. */
    static final String HOLD = "until [ -e \"$WEFT_CHECKPOINT_DIR/release\" ]; do sleep 0.05; done";

    private final ExecutorFolders data;
    private final ContainerSettings settings;
    private final boolean pretend;
    private final Set<AttemptId> started = new HashSet<>();
    private Containers containers;
    private Driver driver;

    DriverFixture(Path root, ContainerSettings settings, boolean pretend) throws IOException {
        this.data = new ExecutorFolders(Files.createDirectories(root));
        this.settings = settings;
        this.pretend = pretend;
        startDrivers();
    }

    void startDrivers() throws IOException {
        containers = Containers.open(data, settings, GRACE, Map.of());
        Supervisor supervisor = new Supervisor(data, GRACE, Map.of("PATH", System.getenv("PATH")));
        driver = new RoutingDriver(
                new ProcessDriver(HOST, supervisor, Clock.systemUTC(), () -> {}),
                containers.driver(HOST, pretend, () -> {}));
    }

    /** Closes the drivers, as an executor does when it exits. */
    void closeDrivers() {
        containers.close();
    }

    Driver driver() {
        return driver;
    }

    HostExecSessions sessions(Duration callerGoneAfter) {
        return new HostExecSessions(data, containers, callerGoneAfter);
    }

    ExecutorFolders data() {
        return data;
    }

    TestLaunch start(TestLaunch work) throws IOException {
        started.add(work.id());
        driver.start(work.launch(data));
        return work;
    }

    End run(TestLaunch work) throws IOException {
        return endOf(start(work));
    }

    End endOf(TestLaunch work) {
        eventually(() -> status(work) instanceof Driver.Ended);
        return ((Driver.Ended) status(work)).end();
    }

    Driver.Status status(TestLaunch work) {
        return driver.status(work.id());
    }

    String progress(TestLaunch work) {
        return status(work) instanceof Driver.Running running ? String.valueOf(running.progress()) : "";
    }

    String log(TestLaunch work) throws IOException {
        Path log = data.log(HOST, work.id());
        return Files.exists(log) ? Files.readString(log) : "";
    }

    void awaitOutput(TestLaunch work, String text) {
        eventually(() -> log(work).contains(text));
    }

    Path stored(TestLaunch work, String name) {
        return data.checkpoints(work.id().jobId()).resolve(name);
    }

    void release(TestLaunch work) throws IOException {
        Files.createFile(stored(work, "release"));
    }

    @Override
    public void close() {
        for (AttemptId id : started) {
            eventually(() -> {
                boolean running = driver.status(id) instanceof Driver.Running;
                if (running) {
                    driver.stop(id, Outcome.SHUT_DOWN);
                }
                return !running;
            });
        }
        closeDrivers();
    }

    /** Returns once the limit, which is null for none, holds. */
    void changeTimeLimit(TestLaunch job, Duration length) {
        var limit = new TimeLimit(length);
        driver().changeTimeLimit(job.id(), limit);
        eventually(() -> driver().timeLimit(job.id()).equals(Optional.of(limit)));
    }
}
