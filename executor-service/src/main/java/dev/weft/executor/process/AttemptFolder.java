package dev.weft.executor.process;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.bus.HostReport.Blame;
import dev.weft.contracts.bus.HostReport.End;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.contracts.json.Json;
import dev.weft.executor.disk.DataFolder;
import dev.weft.executor.disk.DurableFiles;
import dev.weft.executor.sandbox.ProcessIdentity;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The files through which the executor and supervise.sh talk. Records are UTF-8 fields that each end in a NUL, so they
 * do not depend on a locale, and a half-written one can be told from a whole one.
 *
 * <ul>
 *   <li>{@code settings}, {@code command}, {@code environment}: what to run.
 *   <li>{@code mounts}, {@code view}: what its sandbox is made from. {@code sandbox}: a link that names the first
 *       process in it. {@code home}: one to a restricted job's HOME.
 *   <li>{@code claim}: a symbolic link, because making one is atomic and works once. It names the supervisor that
 *       runs the attempt, or {@code withdrawn.json}.
 *   <li>{@code stop}: a link that names the outcome with which to stop the job. {@code signal}: one that names a
 *       signal to send it. The supervisor polls for both. {@code memory}: one that says why the job must go at once.
 *   <li>{@code started}: the time and the job's main process. {@code end}: the time, outcome, exit code, detail and blame.
 * </ul>
 */
public final class AttemptFolder {
    private static final String WITHDRAWN = "withdrawn.json";
    private static final String MEMORY = "memory";
    private static final String SHARE = JobEnvironment.MEMORY_SHARE + "=";

    /**
     * The indexes in {@code settings} of the mount propagation, which is empty without a sandbox, and of the cgroup.
     */
    private static final int PROPAGATION = 10;

    private static final int CGROUP = 11;

    /** A killed process has released its memory after this time, unless it is stuck in the kernel. */
    private static final Duration TIME_TO_DIE = Duration.ofSeconds(15);

    private final Path path;

    public AttemptFolder(DataFolder data, String host, AttemptId id) {
        this.path = data.attempt(host, id);
    }

    AttemptFolder(Path path) {
        this.path = path;
    }

    public Path path() {
        return path;
    }

    public Path log() {
        return path.resolve("output.log");
    }

    /** Whether the supervisor or the job's main process is running. It only reads. */
    public boolean isAlive() {
        return end().isEmpty()
                && (supervisor().filter(ProcessIdentity::isAlive).isPresent()
                        || read("started", 2)
                                .flatMap(fields -> ProcessIdentity.parse(fields.get(1)))
                                .filter(ProcessIdentity::isAlive)
                                .isPresent());
    }

    /** The share in bytes that the job was given in its environment. Empty for a container. */
    public Optional<Long> memoryShare() {
        return fields("environment")
                .filter(variable -> variable.startsWith(SHARE))
                .map(variable -> Long.valueOf(variable.substring(SHARE.length())))
                .findFirst();
    }

    public Optional<Path> cgroup() {
        return fields("settings")
                .skip(CGROUP)
                .findFirst()
                .filter(cgroup -> !cgroup.isEmpty())
                .map(Path::of);
    }

    boolean isSandboxed() {
        return fields("settings").skip(PROPAGATION).limit(1).anyMatch(field -> !field.isEmpty());
    }

    /** The root of the file system as the job sees it, while its sandbox exists. */
    public Optional<Path> sandboxRoot() {
        return link("sandbox")
                .flatMap(ProcessIdentity::parse)
                .filter(ProcessIdentity::isAlive)
                .map(init -> Path.of("/proc/" + init.pid(), "root"));
    }

    /** The /proc folders of all descendants of the supervisor. */
    public List<Path> supervisedProcesses() {
        return supervisor().filter(ProcessIdentity::isAlive).flatMap(found -> ProcessHandle.of(found.pid())).stream()
                .flatMap(ProcessHandle::descendants)
                .map(process -> Path.of("/proc/" + process.pid()))
                .toList();
    }

    /**
     * Asks the supervisor to kill the job without a grace period. The attempt fails, with {@code cause} as its detail.
     */
    public void stopForMemory(String cause) throws IOException {
        try {
            Files.createSymbolicLink(path.resolve(MEMORY), Path.of(cause));
        } finally {
            // Ask for the stop even if a full disk had no room for the cause.
            askToStop(Outcome.FAILED);
        }
    }

    public boolean isStoppedForMemory() {
        return link(MEMORY).isPresent();
    }

    public boolean wasJustStoppedForMemory() {
        try {
            Instant asked = Files.getLastModifiedTime(path.resolve(MEMORY), LinkOption.NOFOLLOW_LINKS)
                    .toInstant();
            return Instant.now().isBefore(asked.plus(TIME_TO_DIE)) && isAlive();
        } catch (IOException notStopped) {
            return false;
        }
    }

    /** For a restricted job, the HOME that it shares with its user's other jobs. */
    public Optional<Path> home() {
        return link("home").map(Path::of);
    }

    void noteHome(Path home) throws IOException {
        Path link = Files.createDirectories(path).resolve("home");
        Files.deleteIfExists(link);
        Files.createSymbolicLink(link, home);
    }

    Path view() {
        return path.resolve("view");
    }

    void describeMounts(List<String> fields) throws IOException {
        write("mounts", fields);
    }

    Path supervisorLog() {
        return path.resolve("supervisor.log");
    }

    void describe(List<String> settings, List<String> command, List<String> environment) throws IOException {
        Files.createDirectories(path);
        reserve("started");
        reserve("end");
        write("command", command);
        write("environment", environment);
        write("settings", settings);
    }

    /**
     * Allocates a disk block for a record before the job can fill the disk. The supervisor later overwrites it in
     * place.
     */
    private void reserve(String name) throws IOException {
        try {
            Files.write(path.resolve(name), new byte[] {0}, StandardOpenOption.CREATE_NEW);
        } catch (FileAlreadyExistsException describedBefore) {
            // Leave it as it is, since an earlier supervisor may be using it.
        }
    }

    boolean isClaimed() {
        return claim().isPresent();
    }

    Optional<ProcessIdentity> supervisor() {
        return claim().flatMap(ProcessIdentity::parse);
    }

    public Optional<Instant> startedAt() {
        return read("started", 2).map(fields -> instant(fields.get(0)));
    }

    Optional<End> end() {
        if (claim().filter(WITHDRAWN::equals).isPresent()) {
            return text(WITHDRAWN).map(json -> Json.read(json, End.class));
        }
        return read("end", 5)
                .map(fields -> new End(
                        instant(fields.get(0)),
                        Outcome.valueOf(fields.get(1)),
                        fields.get(2).equals("-") ? null : Integer.valueOf(fields.get(2)),
                        fields.get(3).isEmpty() ? causeOf(fields.get(1)) : fields.get(3),
                        fields.get(4).isEmpty() ? null : Blame.valueOf(fields.get(4))));
    }

    /** Only the first request counts. It is a symbolic link, which needs no data block, so it works on a full disk. */
    void askToStop(Outcome outcome) throws IOException {
        if (!Files.isSymbolicLink(path.resolve("stop"))) {
            Files.createSymbolicLink(path.resolve("stop"), Path.of(outcome.name()));
        }
    }

    void askToSignal(String signal) throws IOException {
        Files.deleteIfExists(path.resolve("signal"));
        Files.createSymbolicLink(path.resolve("signal"), Path.of(signal));
    }

    void withdraw(End end) throws IOException {
        if (isClaimed()) {
            return;
        }
        Files.createDirectories(path);
        DurableFiles.replace(path.resolve(WITHDRAWN), Json.MAPPER.writeValueAsBytes(end));
        try {
            Files.createSymbolicLink(path.resolve("claim"), Path.of(WITHDRAWN));
            DurableFiles.sync(path);
        } catch (FileAlreadyExistsException supervisorWasFirst) {
            Files.delete(path.resolve(WITHDRAWN));
        }
    }

    private @Nullable String causeOf(String outcome) {
        return outcome.equals(Outcome.FAILED.name()) ? link(MEMORY).orElse(null) : null;
    }

    private Stream<String> fields(String name) {
        return text(name).stream().flatMap(text -> Stream.of(text.split("\0", -1)));
    }

    private Optional<String> claim() {
        return link("claim");
    }

    private Optional<String> link(String name) {
        try {
            return Optional.of(Files.readSymbolicLink(path.resolve(name)).toString());
        } catch (NoSuchFileException notMade) {
            return Optional.empty();
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    private void write(String name, List<String> fields) throws IOException {
        replace(name, fields.stream().map(field -> field + '\0').collect(Collectors.joining()));
    }

    /**
     * Atomic, since a supervisor may be reading. It is not synced, because none of these files matters after a reboot.
     */
    private void replace(String name, String text) throws IOException {
        Path draft = Files.write(path.resolve(name + ".new"), text.getBytes(UTF_8));
        Files.move(draft, path.resolve(name), StandardCopyOption.ATOMIC_MOVE);
    }

    private Optional<List<String>> read(String name, int fieldCount) {
        return text(name)
                .map(text -> List.of(text.split("\0", -1)))
                .filter(fields ->
                        fields.size() == fieldCount + 1 && !fields.get(0).isEmpty());
    }

    private Optional<String> text(String name) {
        try {
            return Optional.of(new String(Files.readAllBytes(path.resolve(name)), UTF_8));
        } catch (NoSuchFileException notYet) {
            return Optional.empty();
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    private static Instant instant(String epochMillis) {
        return Instant.ofEpochMilli(Long.parseLong(epochMillis));
    }
}
