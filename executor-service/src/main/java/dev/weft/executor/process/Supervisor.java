package dev.weft.executor.process;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.weft.contracts.bus.TimeLimit;
import dev.weft.contracts.jobs.JobSpec;
import dev.weft.contracts.jobs.RunAs;
import dev.weft.contracts.json.ByteSizes;
import dev.weft.executor.disk.DurableFiles;
import dev.weft.executor.disk.ExecutorFolders;
import dev.weft.executor.sandbox.HiddenPaths;
import dev.weft.executor.work.LaunchPlan;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.util.FileSystemUtils;

/** Starts supervise.sh. One serves all the hosts of an executor. */
public final class Supervisor {
    private static final Logger LOG = LoggerFactory.getLogger(Supervisor.class);

    private static final List<String> SCRIPTS =
            List.of("members.sh", "output.sh", "launch.sh", "sandbox.sh", "supervise.sh", ProcessExec.SCRIPT);
    private static final String RESET_SIGNALS = "--default-signal";
    private static final String ANY_CPU = "0-8191";

    /** Linux refuses to start a program with a longer argument or variable (MAX_ARG_STRLEN, less the NUL). */
    private static final int MAX_FIELD_BYTES = 128 * 1024 - 1;

    /** The system call number of prctl on each architecture. A shell cannot make that call, so Perl does. */
    private static final Map<String, Integer> PRCTL = Map.of("amd64", 157, "aarch64", 167);

    /** Sets PR_SET_CHILD_SUBREAPER, which survives exec, so that a job's orphans become children of its supervisor. */
    private static final String ADOPT_ORPHANS = "syscall(0 + shift, 36, 1, 0, 0, 0) == 0 or exit 1; exec @ARGV";

    private static final Duration PROBE_PAUSE = Duration.ofSeconds(5);

    private final ExecutorFolders data;
    private final ProcessSettings settings;
    private final Map<String, String> executorsEnvironment;
    private final boolean canResetSignals;
    private final List<String> subreaper;
    private final SandboxPreparer sandboxes;

    /** Why no sandbox can be made, or "" if one can. Null until one has been tried. */
    private @Nullable String sandboxProblem;

    private long probedNanos;

    public Supervisor(ExecutorFolders data, Duration stopGrace, Map<String, String> executorsEnvironment)
            throws IOException {
        this(data, new ProcessSettings(true, stopGrace, Long.MAX_VALUE), executorsEnvironment);
    }

    /** Checks that this machine can supervise jobs, and puts the scripts in the data folder. */
    public Supervisor(ExecutorFolders data, ProcessSettings settings, Map<String, String> executorsEnvironment)
            throws IOException {
        this.data = data;
        this.settings = settings;
        this.executorsEnvironment = executorsEnvironment;
        this.sandboxes = new SandboxPreparer(data, settings, executorsEnvironment);
        if (!Files.exists(Path.of("/proc/self/stat"))
                || !succeeds(
                        "setsid", "bash", "-c", "mapfile -d '' </dev/null && env -S '-C / true' && type taskset >&2")) {
            throw new IllegalStateException(
                    "running jobs needs Linux, with /proc, util-linux, coreutils 8.30 and bash 4.4 or later");
        }
        this.canResetSignals = succeeds("env", RESET_SIGNALS, "true");
        String prctl = String.valueOf(PRCTL.get(System.getProperty("os.arch")));
        this.subreaper = !prctl.equals("null") && succeeds("perl", "-e", ADOPT_ORPHANS, prctl, "true", "-")
                ? List.of("perl", "-e", ADOPT_ORPHANS, prctl)
                : List.of();
        for (String name : SCRIPTS) {
            try (InputStream script = requireNonNull(Supervisor.class.getResourceAsStream(name))) {
                // Replaced by a rename and never rewritten in place, because running supervisors have the old file
                // open.
                DurableFiles.ensure(data.supervisorScript().resolveSibling(name), script.readAllBytes());
            }
        }
    }

    /**
     * Returns why sandboxes do not work on this machine, with advice, or empty if they do. It finds out by making one,
     * and tries again a few seconds after a failure.
     */
    public synchronized Optional<String> whyNoSandbox() throws IOException {
        String before = sandboxProblem;
        if (before == null || (!before.isEmpty() && System.nanoTime() - probedNanos > PROBE_PAUSE.toNanos())) {
            sandboxProblem = probe().map(cause ->
                            "(" + cause + "). An admin can " + SandboxPreparer.advice() + ", and start it again")
                    .orElse("");
            probedNanos = System.nanoTime();
            if (!sandboxProblem.isEmpty() && !sandboxProblem.equals(before)) {
                LOG.warn(
                        "Only admins' processes and those of other uids run here: no sandbox can be made {}",
                        sandboxProblem);
            }
        }
        return Optional.ofNullable(sandboxProblem).filter(problem -> !problem.isEmpty());
    }

    /** Whether sandboxes hide this real path from every job. */
    public boolean hides(Path real) {
        return new HiddenPaths(data, settings.hidden(), executorsEnvironment).cover(real);
    }

    boolean allowsJobs() {
        return settings.allowed();
    }

    ExecutorFolders data() {
        return data;
    }

    /** @throws IllegalArgumentException if the job's command or variables cannot be passed to any process */
    Process run(LaunchPlan launch, AttemptFolder folder, UnaryOperator<String> busId) throws IOException {
        JobSpec spec = launch.assignment().spec();
        boolean sandboxed = whyNoSandbox().isEmpty();
        boolean limited = spec.resources().memoryBytes().isPresent();
        // Pretend hosts divide the memory that comes with GPUs, but not an amount that is the job's own.
        long memoryShare =
                launch.share().memoryBytes() / (limited || spec.resources().isCpuJob() ? 1 : settings.hosts());
        Map<String, String> variables = JobEnvironment.of(
                launch, executorsEnvironment, runId(folder), sandboxed && sandboxes.renumberGpus(), memoryShare);
        Map<Boolean, List<String>> bySecrecy = variables.entrySet().stream()
                .collect(Collectors.partitioningBy(
                        variable -> launch.secrets().env().containsKey(variable.getKey()),
                        Collectors.mapping(Supervisor::assignment, Collectors.toList())));
        List<String> environment = requireNonNull(bySecrecy.get(false));
        List<String> secrets = new ArrayList<>(requireNonNull(bySecrecy.get(true)));
        RunAs user = JobIdentity.of(launch.assignment()).user();
        Path cgroup = settings.cgroup();
        List<String> fields = List.of(
                workdir(spec),
                launch.places().scratch().toString(),
                launch.places().checkpoints().toString(),
                AttemptFolder.seconds(TimeLimit.of(spec)),
                Long.toString(settings.stopGrace().toMillis()),
                canResetSignals ? RESET_SIGNALS : "",
                launch.share().cpuset(),
                uid(user),
                gids(user),
                Integer.toString(secrets.size()),
                sandboxed ? sandboxes.describe(launch, folder, busId) : "",
                cgroup == null ? "" : cgroup.resolve("attempt-" + runId(folder)).toString(),
                Long.toString(memoryShare),
                limited ? ByteSizes.format(memoryShare) : "");
        if (spec.launch().command().isEmpty()) {
            throw new IllegalArgumentException("the command is empty");
        }
        Stream.of(fields, launch.command(), environment, secrets)
                .flatMap(List::stream)
                .forEach(Supervisor::checkField);
        folder.describe(fields, launch.command(), environment);
        folder.noteLimit(TimeLimit.of(spec));
        // Secrets go through a pipe, never a file. The last field lets the supervisor check that it received them all.
        secrets.add("end");
        return start("run", folder, secrets);
    }

    Process sweep(AttemptFolder folder) throws IOException {
        return start("sweep", folder, List.of());
    }

    /** Trims a container's log to the limit. A process's log is left alone, because its own supervisor trims it. */
    public void trimLog(AttemptFolder folder) throws IOException {
        if (Files.exists(folder.log())
                && Files.size(folder.log()) > settings.logLimitBytes()
                && folder.supervisor().isEmpty()) {
            start("trim", folder, List.of()).onExit().join();
        }
    }

    /** Runs a command in a trial sandbox as a restricted job would, and returns the error if it fails. */
    private Optional<String> probe() throws IOException {
        var folder = new AttemptFolder(data.root().resolve("probe"));
        FileSystemUtils.deleteRecursively(folder.path());
        try {
            String scratch = folder.path().resolve("work").toString();
            String propagation = sandboxes.describeProbe(folder, Path.of(scratch));
            RunAs user = JobIdentity.ofRestrictedJobs().user();
            List<String> fields =
                    List.of(".", scratch, scratch, "", "0", "", ANY_CPU, uid(user), gids(user), "0", propagation);
            folder.describe(fields, List.of(), List.of());
            return start("probe", folder, List.of()).onExit().join().exitValue() == 0
                    ? Optional.empty()
                    : Optional.of(new String(Files.readAllBytes(folder.supervisorLog()), UTF_8)
                            .lines()
                            .findFirst()
                            .orElseThrow(() -> new IOException("the trial of a sandbox was cut short")));
        } finally {
            FileSystemUtils.deleteRecursively(folder.path());
        }
    }

    private static String uid(@Nullable RunAs user) {
        return user == null ? "" : Integer.toString(user.uid());
    }

    private static String gids(@Nullable RunAs user) {
        return user == null ? "" : user.gids().stream().map(String::valueOf).collect(Collectors.joining(","));
    }

    private Process start(String mode, AttemptFolder folder, List<String> input) throws IOException {
        List<String> command = new ArrayList<>(List.of("setsid"));
        if (canResetSignals) {
            // A shell cannot reset a signal that it inherited as ignored.
            command.addAll(List.of("env", RESET_SIGNALS));
        }
        command.addAll(subreaper);
        command.addAll(List.of(
                "bash",
                data.supervisorScript().toString(),
                mode,
                JobEnvironment.MARKER + "=" + runId(folder),
                Long.toString(settings.logLimitBytes())));
        ProcessBuilder builder = new ProcessBuilder(command)
                .directory(folder.path().toFile())
                .redirectErrorStream(true)
                .redirectOutput(Redirect.appendTo(folder.supervisorLog().toFile()));
        builder.environment().keySet().retainAll(Set.of("PATH"));
        builder.environment().computeIfPresent("PATH", executorsEnvironment::getOrDefault);
        Process process = builder.start();
        try (OutputStream pipe = process.getOutputStream()) {
            for (String field : input) {
                pipe.write((field + '\0').getBytes(UTF_8));
            }
        } catch (IOException exitedAlready) {
            // The driver finds out from the exit code.
        }
        return process;
    }

    /**
     * Derived from the folder's path, so that it is unique on the machine and a later executor computes the same id.
     */
    private static String runId(AttemptFolder folder) {
        return UUID.nameUUIDFromBytes(folder.path().toString().getBytes(UTF_8)).toString();
    }

    /**
     * A relative workdir starts from the scratch folder. The "./" keeps cd from reading "-" as the previous directory.
     */
    private static String workdir(JobSpec spec) {
        String workdir = requireNonNullElse(spec.launch().workdir(), "");
        return workdir.startsWith("/") ? workdir : "./" + workdir;
    }

    private static String assignment(Map.Entry<String, String> variable) {
        if (variable.getKey().isEmpty() || variable.getKey().contains("=")) {
            throw new IllegalArgumentException("\"" + variable.getKey() + "\" cannot be the name of a variable");
        }
        return variable.getKey() + "=" + variable.getValue();
    }

    private static void checkField(String field) {
        if (field.indexOf('\0') >= 0 || field.getBytes(UTF_8).length > MAX_FIELD_BYTES) {
            throw new IllegalArgumentException("an argument, a variable or the workdir holds a NUL or is longer than "
                    + MAX_FIELD_BYTES + " bytes");
        }
    }

    private static boolean succeeds(String... command) {
        try {
            return new ProcessBuilder(command)
                            .redirectError(Redirect.DISCARD)
                            .start()
                            .onExit()
                            .join()
                            .exitValue()
                    == 0;
        } catch (IOException notInstalled) {
            return false;
        }
    }
}
