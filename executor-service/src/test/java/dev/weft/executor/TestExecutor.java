package dev.weft.executor;

import static org.awaitility.Awaitility.await;

import dev.weft.contracts.bus.AssignmentSet;
import dev.weft.contracts.bus.AssignmentSet.Assignment;
import dev.weft.contracts.bus.HostReport.End;
import dev.weft.contracts.bus.HostReport.Work;
import dev.weft.contracts.bus.SetVersion;
import dev.weft.executor.container.Containers;
import dev.weft.executor.disk.ExecutorFolders;
import dev.weft.executor.gpus.NvidiaSmi;
import dev.weft.executor.hosts.HostSettings;
import dev.weft.executor.hosts.ManagedHost;
import dev.weft.executor.hosts.ManagedHosts;
import dev.weft.executor.process.ProcessSettings;
import dev.weft.executor.process.Supervisor;
import dev.weft.executor.work.SecretSource;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** One pretend host with real processes and a real data folder, and no Spring or Kafka. */
public final class TestExecutor implements AutoCloseable {
    public static final Duration GRACE = Duration.ofSeconds(3);

    private final ExecutorFolders data;
    private final Map<String, String> environment =
            new HashMap<>(Map.of("PATH", System.getenv("PATH"), "TZ", "Asia/Tokyo", "WEFT_TOKEN", "secret"));
    private Supervisor supervisor;
    private ManagedHosts hosts;
    private long version;
    private Consumer<ManagedHosts> addHosts = added -> added.addPretend(1, TestJob.GPUS.size());
    private ProcessSettings processes = new ProcessSettings(true, GRACE, Long.MAX_VALUE);
    private volatile SecretSource.Answer secrets = SecretSource.Values.EMPTY;

    public TestExecutor(Path root) throws IOException {
        data = new ExecutorFolders(Files.createDirectories(root));
        start();
    }

    public static void eventually(Callable<Boolean> condition) {
        await().pollInterval(Duration.ofMillis(5))
                .atMost(Duration.ofSeconds(30))
                .until(condition);
    }

    public static boolean isAlive(long pid) {
        try {
            return !Files.readString(Path.of("/proc/" + pid + "/stat")).contains(") Z ");
        } catch (IOException gone) {
            return false;
        }
    }

    /** Applies from the next start. Only the first host is started. */
    public TestExecutor pretendHosts(int count) {
        addHosts = added -> added.addPretend(count, TestJob.GPUS.size());
        return this;
    }

    /** Applies from the next start. */
    public TestExecutor gpus(NvidiaSmi nvidiaSmi) {
        addHosts = added -> added.addReal("host-1", nvidiaSmi);
        return this;
    }

    /** Applies from the next start. */
    public TestExecutor cpuOnly() {
        addHosts = added -> added.addCpuOnly("host-1");
        return this;
    }

    /** Applies from the next start. */
    public TestExecutor processes(ProcessSettings settings) {
        processes = settings;
        return this;
    }

    /** Sets the executor's own environment, from its next start. */
    public TestExecutor variable(String name, Object value) {
        environment.put(name, value.toString());
        return this;
    }

    public boolean makesSandboxes() throws IOException {
        return supervisor.whyNoSandbox().isEmpty();
    }

    public void secrets(SecretSource.Answer answer) {
        secrets = answer;
    }

    public void start() throws IOException {
        startBehind();
        host().caughtUp();
    }

    /** Starts as an executor does that has not read the bus to its end yet. */
    public void startBehind() throws IOException {
        supervisor = new Supervisor(data, processes, environment);
        hosts = new ManagedHosts(
                data, supervisor, Containers.off(data), (host, assignment) -> secrets, HostSettings.DEFAULTS);
        addHosts.accept(hosts);
        host().start(() -> {});
    }

    /** Stops the executor and leaves its work running. */
    public void stop() {
        hosts.close();
    }

    @Override
    public void close() {
        stop();
        LocalWork.stopAll(data.root());
    }

    public ExecutorFolders data() {
        return data;
    }

    public ManagedHosts hosts() {
        return hosts;
    }

    public ManagedHost host() {
        return hosts.all().get(0);
    }

    public AssignmentSet nextSet(Assignment... assignments) {
        return new AssignmentSet(
                "host-1", host().snapshot().journalId(), new SetVersion(1, ++version), List.of(assignments));
    }

    public void assign(Assignment... assignments) {
        AssignmentSet set = nextSet(assignments);
        host().offer(set);
        eventually(() -> host().snapshot().applied().equals(set.version()));
    }

    public End run(TestJob job) {
        assign(job.wanted());
        return endOf(job);
    }

    public Optional<Work> work(TestJob job) {
        return host().snapshot().attempts().stream()
                .filter(work -> work.id().equals(job.id()))
                .findFirst();
    }

    public End endOf(TestJob job) {
        eventually(() -> work(job).map(Work::end).isPresent());
        return work(job).orElseThrow().end();
    }

    public Path folder(TestJob job) {
        return data.attempt("host-1", job.id());
    }

    public String log(TestJob job) throws IOException {
        Path log = folder(job).resolve("output.log");
        return Files.exists(log) ? Files.readString(log) : "";
    }

    /** Waits for the job to print the pid of a lasting process, and returns that process's pid outside the sandbox. */
    public long printedPid(TestJob job) throws IOException {
        eventually(() -> log(job).contains("\n"));
        return pidOnMachine(job, log(job).lines().findFirst().orElseThrow());
    }

    public long pidOnMachine(TestJob job, String pidInJob) throws IOException {
        return supervisorOf(job)
                .descendants()
                .filter(process -> pidsOf(process).endsWith("\t" + pidInJob))
                .findFirst()
                .orElseThrow()
                .pid();
    }

    public ProcessHandle supervisorOf(TestJob job) throws IOException {
        String claim = Files.readSymbolicLink(folder(job).resolve("claim")).toString();
        return ProcessHandle.of(Long.parseLong(claim.substring(0, claim.indexOf(' '))))
                .orElseThrow();
    }

    private static String pidsOf(ProcessHandle process) {
        try (Stream<String> status = Files.lines(Path.of("/proc/" + process.pid(), "status"))) {
            return status.filter(line -> line.startsWith("NSpid:")).findFirst().orElse("");
        } catch (IOException | UncheckedIOException gone) {
            return "";
        }
    }

    public void release(TestJob job) throws IOException {
        Files.createFile(data.scratch("host-1", job.id()).resolve("release"));
    }
}
