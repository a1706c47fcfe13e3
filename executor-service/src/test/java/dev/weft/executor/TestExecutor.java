package dev.weft.executor;

import static org.awaitility.Awaitility.await;

import dev.weft.contracts.bus.AssignmentSet;
import dev.weft.contracts.bus.AssignmentSet.Assignment;
import dev.weft.contracts.bus.HostReport.End;
import dev.weft.contracts.bus.HostReport.Work;
import dev.weft.contracts.bus.SetVersion;
import dev.weft.executor.container.Containers;
import dev.weft.executor.disk.DataFolder;
import dev.weft.executor.hosts.Host;
import dev.weft.executor.hosts.HostSettings;
import dev.weft.executor.hosts.Hosts;
import dev.weft.executor.process.ProcessSettings;
import dev.weft.executor.process.Supervisor;
import dev.weft.executor.work.Secrets;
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
import java.util.stream.Stream;

/** One pretend host with real processes and a real data folder, and no Spring or Kafka. */
public final class TestExecutor implements AutoCloseable {
    public static final Duration GRACE = Duration.ofSeconds(3);

    private final DataFolder data;
    private final Map<String, String> environment =
            new HashMap<>(Map.of("PATH", System.getenv("PATH"), "TZ", "Asia/Tokyo", "WEFT_TOKEN", "secret"));
    private Supervisor supervisor;
    private Hosts hosts;
    private long version;
    private int hostCount = 1;
    private ProcessSettings processes = new ProcessSettings(true, GRACE, Long.MAX_VALUE);
    private volatile Secrets.Answer secrets = Secrets.Values.EMPTY;

    public TestExecutor(Path root) throws IOException {
        data = new DataFolder(Files.createDirectories(root));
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

    /** For the next start. Only the first host is started. */
    public TestExecutor pretendHosts(int count) {
        hostCount = count;
        return this;
    }

    /** For the next start. */
    public TestExecutor processes(ProcessSettings settings) {
        processes = settings;
        return this;
    }

    /** Of the executor, for the next start. */
    public TestExecutor variable(String name, Object value) {
        environment.put(name, value.toString());
        return this;
    }

    public boolean makesSandboxes() throws IOException {
        return supervisor.whyNoSandbox().isEmpty();
    }

    public void secrets(Secrets.Answer answer) {
        secrets = answer;
    }

    public void start() throws IOException {
        startBehind();
        host().caughtUp();
    }

    /** Starts as an executor does that has not read the bus to its end yet. */
    public void startBehind() throws IOException {
        supervisor = new Supervisor(data, processes, environment);
        hosts = new Hosts(data, supervisor, Containers.off(data), (host, assignment) -> secrets, HostSettings.DEFAULTS);
        hosts.addPretend(hostCount, Job.GPUS.size());
        host().start(() -> {});
    }

    /** The executor goes away; its work stays. */
    public void stop() {
        hosts.close();
    }

    @Override
    public void close() {
        stop();
        LocalWork.stopAll(data.root());
    }

    public DataFolder data() {
        return data;
    }

    public Hosts hosts() {
        return hosts;
    }

    public Host host() {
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

    public End run(Job job) {
        assign(job.wanted());
        return endOf(job);
    }

    public Optional<Work> work(Job job) {
        return host().snapshot().attempts().stream()
                .filter(work -> work.id().equals(job.id()))
                .findFirst();
    }

    public End endOf(Job job) {
        eventually(() -> work(job).map(Work::end).isPresent());
        return work(job).orElseThrow().end();
    }

    public Path folder(Job job) {
        return data.attempt("host-1", job.id());
    }

    public String log(Job job) throws IOException {
        Path log = folder(job).resolve("output.log");
        return Files.exists(log) ? Files.readString(log) : "";
    }

    /** Waits for the job's first line, which is the pid of a process that stays, and gives the machine's pid for it. */
    public long printedPid(Job job) throws IOException {
        eventually(() -> log(job).contains("\n"));
        return pidOnMachine(job, log(job).lines().findFirst().orElseThrow());
    }

    public long pidOnMachine(Job job, String pidInJob) throws IOException {
        return supervisorOf(job)
                .descendants()
                .filter(process -> pidsOf(process).endsWith("\t" + pidInJob))
                .findFirst()
                .orElseThrow()
                .pid();
    }

    public ProcessHandle supervisorOf(Job job) throws IOException {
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

    public void release(Job job) throws IOException {
        Files.createFile(data.scratch("host-1", job.id()).resolve("release"));
    }
}
