package dev.weft.executor.process;

import dev.weft.contracts.jobs.RunAs;
import dev.weft.contracts.jobs.Submitter;
import dev.weft.executor.disk.CurrentAccount;
import dev.weft.executor.disk.ExecutorFolders;
import dev.weft.executor.sandbox.GpuFiles;
import dev.weft.executor.sandbox.HiddenPaths;
import dev.weft.executor.sandbox.SandboxMountPlanner;
import dev.weft.executor.work.LaunchPlan;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Writes the description of each attempt's sandbox for its supervisor, and creates the folders that only a sandbox has.
 */
final class SandboxPreparer {
    private static final Path APPARMOR_RESTRICTS = Path.of("/proc/sys/kernel/apparmor_restrict_unprivileged_userns");

    private final ExecutorFolders data;
    private final HiddenPaths hidden;
    private final GpuFiles gpus;

    SandboxPreparer(ExecutorFolders data, ProcessSettings settings, Map<String, String> executorsEnvironment) {
        this.data = data;
        this.hidden = new HiddenPaths(data, settings.hidden(), executorsEnvironment);
        this.gpus = new GpuFiles(settings.machine());
    }

    boolean renumberGpus() {
        return gpus.areSeparate();
    }

    /** Writes the sandbox's mounts into the attempt's folder, and returns its mount propagation. */
    String describe(LaunchPlan launch, AttemptFolder folder, UnaryOperator<String> busId) throws IOException {
        JobIdentity identity = JobIdentity.of(launch.assignment());
        LaunchPlan.Places places = launch.places();
        Path requests = Objects.requireNonNull(places.request().getParent());
        Map<String, Path> privateFolders = Map.of();
        if (identity.restricted()) {
            Path temporary = data.temporary(launch.host(), launch.assignment().id());
            privateFolders = Map.of("home", home(launch, folder), "tmp", temporary);
            handOver(List.of(places.scratch(), requests), identity);
            handOver(privateFolders.values(), identity);
        }
        List<String> uuids = launch.assignment().gpus();
        List<Path> gpuFiles = IntStream.range(0, uuids.size())
                .mapToObj(place -> gpus.of(
                        busId.apply(uuids.get(place)), launch.gpuIndexes().get(place)))
                .flatMap(List::stream)
                .toList();
        return describe(
                folder,
                new SandboxMountPlanner.JobAccess(
                        List.of(places.scratch(), places.checkpoints(), requests),
                        privateFolders,
                        gpuFiles,
                        !uuids.isEmpty(),
                        workdir(launch),
                        identity.user(),
                        identity.restricted()));
    }

    /** Describes a trial sandbox. It is a restricted job's, because that kind needs the most from the machine. */
    String describeProbe(AttemptFolder folder, Path scratch) throws IOException {
        JobIdentity identity = JobIdentity.ofRestrictedJobs();
        handOver(List.of(scratch), identity);
        return describe(
                folder,
                new SandboxMountPlanner.JobAccess(
                        List.of(scratch), Map.of(), List.of(), true, scratch, identity.user(), true));
    }

    /** What an admin can do to make sandboxes work on this machine. */
    static String advice() {
        String inContainer = "run its container as root, with --cap-add SYS_ADMIN --security-opt apparmor=unconfined";
        if (CurrentAccount.isRoot()) {
            return "give the executor CAP_SYS_ADMIN and util-linux's unshare, nsenter, setpriv and mount; under Docker, "
                    + inContainer;
        } else if (Stream.of("/.dockerenv", "/run/.containerenv").map(Path::of).anyMatch(Files::exists)) {
            return inContainer;
        } else if (appArmorRestricts()) {
            return "run the executor as root, or set the sysctl kernel.apparmor_restrict_unprivileged_userns=0";
        }
        return "run the executor as root, or install util-linux 2.36 or later and allow user namespaces"
                + " (the sysctls user.max_user_namespaces and, on Debian, kernel.unprivileged_userns_clone)";
    }

    private static boolean appArmorRestricts() {
        try (var setting = Files.newInputStream(APPARMOR_RESTRICTS)) {
            return setting.read() == '1';
        } catch (IOException noSuchRestriction) {
            return false;
        }
    }

    /**
     * A write-protected sandbox uses private propagation, because anything that the machine mounts later would appear
     * in it as writable.
     */
    private String describe(AttemptFolder folder, SandboxMountPlanner.JobAccess job) throws IOException {
        folder.describeMounts(SandboxMountPlanner.plan(folder.view(), job, hidden, gpus).stream()
                .flatMap(step -> Stream.of(step.source(), step.target().toString(), step.type(), step.options()))
                .toList());
        return job.needsWriteProtection() ? "private" : "slave";
    }

    /** A user's jobs on this machine share one HOME, so that a model is downloaded only once. */
    private Path home(LaunchPlan launch, AttemptFolder folder) throws IOException {
        Submitter owner = launch.assignment().submitter();
        if (owner == null) {
            return launch.places().scratch().resolveSibling("home");
        }
        Path homes = Files.createDirectories(data.homes());
        Files.setPosixFilePermissions(homes, PosixFilePermissions.fromString("rwx------"));
        Path home = data.home(owner.user());
        folder.noteHome(home);
        return home;
    }

    private static Path workdir(LaunchPlan launch) {
        String named = launch.assignment().spec().launch().workdir();
        try {
            return launch.places().scratch().resolve(named == null ? "" : named);
        } catch (InvalidPathException notInThisLocale) {
            return launch.places().scratch();
        }
    }

    private static void handOver(Iterable<Path> folders, JobIdentity identity) throws IOException {
        RunAs user = identity.user();
        for (Path folder : folders) {
            Files.setPosixFilePermissions(
                    Files.createDirectories(folder), PosixFilePermissions.fromString("rwx------"));
            if (user != null) {
                Files.setAttribute(folder, "unix:uid", user.uid());
            }
        }
    }
}
