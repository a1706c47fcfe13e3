package dev.weft.executor.process;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.bus.HostReport.Blame;
import dev.weft.contracts.bus.HostReport.End;
import dev.weft.contracts.bus.TimeLimit;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.contracts.json.Json;
import dev.weft.executor.disk.DurableFiles;
import dev.weft.executor.disk.ExecutorFolders;
import dev.weft.executor.linux.ProcessIdentity;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The files through which the executor and supervise.sh communicate. A record is a series of UTF-8 fields that each end
 * in a NUL, so it does not depend on a locale, and a half-written record can be recognised.
 *
 * <ul>
 *   <li>{@code settings}, {@code command}, {@code environment}: records of what to run.
 *   <li>{@code mounts}, {@code view}: the sandbox's mounts and stand-in folders.
 *   <li>{@code sandbox}: a symbolic link that names the sandbox's first process.
 *   <li>{@code home}: a symbolic link to a restricted job's HOME.
 *   <li>{@code claim}: names the supervisor that runs the attempt, or {@code withdrawn.json}. It is a symbolic link
 *       because creating one is atomic and succeeds only once.
 *   <li>{@code stop}, {@code signal}: symbolic links that name the outcome with which to stop the job, and a signal to
 *       send it. The supervisor polls for both.
 *   <li>{@code limit}: a symbolic link that gives the time limit in force. The supervisor polls for {@code limit.new}, and
 *       renames it to this when it takes it.
 *   <li>{@code memory}: a symbolic link that says why the job must be killed at once; see {@link AttemptMemory}.
 *   <li>{@code started}: a record of the time and the job's main process.
 *   <li>{@code end}: a record of the time, outcome, exit code, detail and blame.
 * </ul>
 */
public final class AttemptFolder {
    private static final String WITHDRAWN = "withdrawn.json";

    public static final String MEMORY = "memory";

    /** Longer limits could overflow the shell's arithmetic. */
    private static final Duration LONGEST_LIMIT = Duration.ofDays(3650);

    private static final String NO_LIMIT = "none";

    /** The index in {@code settings} of the mount propagation, which is empty without a sandbox. */
    private static final int PROPAGATION = 10;

    private final Path path;

    public AttemptFolder(ExecutorFolders data, String host, AttemptId id) {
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

    boolean isSandboxed() {
        return fields("settings").skip(PROPAGATION).limit(1).anyMatch(field -> !field.isEmpty());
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

    /** Call this before the supervisor starts, with the limit that its settings have. */
    void noteLimit(TimeLimit limit) throws IOException {
        Files.deleteIfExists(path.resolve("limit.new"));
        linkLimit("limit", limit);
    }

    void askForLimit(TimeLimit limit) throws IOException {
        linkLimit("limit.new", limit);
    }

    /** The link has the shell's figure, and then the exact one. */
    private void linkLimit(String name, TimeLimit limit) throws IOException {
        Path draft = path.resolve("limit.draft");
        Files.deleteIfExists(draft);
        Files.createSymbolicLink(draft, Path.of(seconds(limit) + ":" + Objects.toString(limit.length(), NO_LIMIT)));
        Files.move(draft, path.resolve(name), StandardCopyOption.ATOMIC_MOVE);
    }

    Optional<TimeLimit> limit() {
        return link("limit")
                .map(both -> both.substring(both.indexOf(':') + 1))
                .map(exact -> new TimeLimit(exact.equals(NO_LIMIT) ? null : Duration.parse(exact)));
    }

    /** The limit as the supervisor reads it, which is "" for none. */
    static String seconds(TimeLimit limit) {
        Duration length = limit.length();
        if (length == null) {
            return "";
        }
        long millis = length.compareTo(LONGEST_LIMIT) > 0 ? LONGEST_LIMIT.toMillis() : Math.max(1, length.toMillis());
        return BigDecimal.valueOf(millis, 3).toPlainString();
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

    Stream<String> fields(String name) {
        return text(name).stream().flatMap(text -> Stream.of(text.split("\0", -1)));
    }

    private Optional<String> claim() {
        return link("claim");
    }

    Optional<String> link(String name) {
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
