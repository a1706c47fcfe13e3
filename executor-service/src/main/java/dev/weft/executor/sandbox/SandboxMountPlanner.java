package dev.weft.executor.sandbox;

import static java.util.Objects.requireNonNull;

import dev.weft.contracts.jobs.RunAs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.FileSystemUtils;

/**
 * Plans the mounts of one sandbox. Each hidden folder is covered by a stand-in folder that holds only the job's own
 * folders, at their usual paths. /dev and /run are covered in the same way, by stand-ins with the entries that the job
 * may see.
 */
public final class SandboxMountPlanner {
    /** Kept short, because programs put sockets there, and a socket's path may have at most 107 bytes. */
    public static final Path PRIVATE_FOLDERS = Path.of("/run/weft");

    private static final Path DEV = Path.of("/dev");
    private static final Path RUN = Path.of("/run");
    private static final List<Path> TEMPORARY = List.of(Path.of("/tmp"), Path.of("/var/tmp"));
    private static final Path SHARED_MEMORY = DEV.resolve("shm");

    /** The devices that every job sees. They include no disk, none of the machine's terminals, and no GPU. */
    private static final Pattern COMMON_DEVICES = Pattern.compile("null|zero|full|u?random|tty|fd|std(in|out|err)|log"
            + "|fuse|kvm|net|hugepages|infiniband|cxi\\d+|hfi1_\\d+|xpmem|knem");

    /** The driver's files that serve all GPUs, which a CPU job does not see. Under WSL, dxg is the GPUs themselves. */
    private static final Pattern DRIVER_DEVICES = Pattern.compile("gdrdrv|dxg|nvidiactl|nvidia-.+");

    /**
     * What one job may see.
     *
     * @param own the job's own folders, which stay at their usual paths
     * @param privateFolders the folders that it finds in {@link #PRIVATE_FOLDERS}, by name
     * @param gpuFiles as returned by {@link GpuFiles#of}
     * @param user null if it has the executor's uid
     * @param restricted whether it must not change the files of the executor's user
     */
    public record JobAccess(
            List<Path> own,
            Map<String, Path> privateFolders,
            List<Path> gpuFiles,
            boolean hasGpus,
            Path workdir,
            @Nullable RunAs user,
            boolean restricted) {
        /** A root executor does not need it: it runs the job as another user, and file permissions do the rest. */
        public boolean needsWriteProtection() {
            return restricted && user == null;
        }
    }

    private final Path standIns;
    private final JobAccess job;
    private final VisibleMounts mounts = VisibleMounts.read();
    private final Set<Path> hidden = new TreeSet<>();
    private final Map<Path, Path> standInFor = new HashMap<>();
    private final List<MountStep> steps = new ArrayList<>();

    private SandboxMountPlanner(Path standIns, JobAccess job) throws IOException {
        this.standIns = standIns;
        this.job = job;
    }

    /**
     * Creates the stand-ins in {@code folder}, which must be inside a hidden folder, and returns the mounts in the
     * order to make them.
     */
    public static List<MountStep> plan(Path folder, JobAccess job, HiddenPaths hidden, GpuFiles gpus)
            throws IOException {
        FileSystemUtils.deleteRecursively(folder);
        return new SandboxMountPlanner(Files.createDirectories(folder).toRealPath(), job).plan(hidden, gpus);
    }

    private List<MountStep> plan(HiddenPaths paths, GpuFiles gpus) throws IOException {
        Stream.concat(paths.fromEveryJob(), job.needsWriteProtection() ? paths.fromRestrictedJobs() : Stream.empty())
                .flatMap(FileLookups::real)
                .flatMap(mounts::withAliases)
                .forEach(hidden::add);
        steps.add(MountStep.readOnly(standIns, mounts));
        // A bind mount is writable only if its source is when it is made, so these come before the write protection.
        List<Path> replaced = replaceFullFolders();
        for (Path folder : job.own()) {
            keepReachable(folder, folder);
        }
        for (Path folder : replaced) {
            // Bind the replacement among the stand-ins, because its scratch folder may be covered before it is used.
            Path own = standIn(folder);
            standInFor.put(folder, standIns.resolve("own-" + replaced.indexOf(folder)));
            steps.add(MountStep.bind(own, standIn(folder)));
        }
        for (Map.Entry<String, Path> folder : job.privateFolders().entrySet()) {
            bind(folder.getValue(), inStandIn(RUN, PRIVATE_FOLDERS.resolve(folder.getKey())));
        }
        if (job.needsWriteProtection()) {
            steps.addAll(new WriteProtection(mounts, hidden)
                    .steps(Stream.concat(TEMPORARY.stream(), Stream.of(job.workdir()))
                            .toList()));
        }
        List<Path> outermost = hidden.stream()
                .filter(path -> !FileLookups.isBelowAny(path, hidden))
                .toList();
        for (Path path : outermost) {
            if (!standIns.startsWith(path) && (holdsOwnFolders(path) || !RUN.equals(path.getParent()))) {
                cover(path);
            }
        }
        fillRun();
        fillDev(gpus);
        cover(RUN);
        cover(DEV);
        // Covered last, because this hides the stand-ins themselves.
        cover(outermost.stream().filter(standIns::startsWith).findFirst().orElseThrow());
        return steps;
    }

    /**
     * Replaces each temporary folder that has too many entries to write-protect with an empty one, unless the job's
     * workdir is in it.
     */
    private List<Path> replaceFullFolders() throws IOException {
        Path tmp = job.privateFolders().get("tmp");
        if (tmp == null || !job.needsWriteProtection()) {
            return List.of();
        }
        List<Path> full = TEMPORARY.stream()
                .flatMap(FileLookups::real)
                .distinct()
                .filter(folder -> FileLookups.real(job.workdir())
                        .noneMatch(workdir -> workdir.startsWith(folder) && !FileLookups.isWithinAny(workdir, hidden)))
                .filter(new WriteProtection(mounts, hidden)::isTooFull)
                .toList();
        for (Path folder : full) {
            Path own = tmp.toRealPath().resolveSibling("tmp-" + full.indexOf(folder));
            FileSystemUtils.deleteRecursively(own);
            standInFor.put(folder, folder(own));
            hidden.add(folder);
        }
        return full;
    }

    /**
     * Keeps one of the job's folders reachable, by mounting it in the stand-in of the first hidden folder on its path.
     * A folder on the path that the job's user cannot traverse, such as root's home, is hidden for this purpose.
     */
    private void keepReachable(Path folder, Path path) throws IOException {
        Path at = requireNonNull(path.getRoot());
        for (Path name : path) {
            at = at.resolve(name);
            Path rest = at.relativize(path);
            if (Files.isSymbolicLink(at)) {
                keepReachable(folder, at.toRealPath().resolve(rest));
                return;
            } else if (hidden.contains(at) || isInaccessible(at)) {
                hidden.add(at);
                bind(folder, inStandIn(at, path));
                return;
            }
        }
    }

    private boolean isInaccessible(Path folder) {
        RunAs user = job.user();
        return user != null
                && user.uid() != 0
                && FileLookups.attributes(folder)
                        .filter(file -> !file.mayBeEnteredBy(user.uid(), user.gids()))
                        .isPresent();
    }

    /**
     * Copies /run without its hidden entries. Covering a socket would not be enough, because one that is recreated is
     * visible again.
     */
    private void fillRun() throws IOException {
        for (Path entry : FileLookups.entries(RUN)) {
            if (holdsOwnFolders(entry) || !(hidden.contains(entry) || entry.equals(PRIVATE_FOLDERS))) {
                copy(entry, inStandIn(RUN, entry));
            }
        }
    }

    private boolean holdsOwnFolders(Path path) {
        return standInFor.containsKey(path) || standIns.startsWith(path);
    }

    private void fillDev(GpuFiles gpus) throws IOException {
        Path dev = standIn(DEV);
        for (Path entry : FileLookups.entries(DEV)) {
            if (COMMON_DEVICES.matcher(entry.getFileName().toString()).matches()) {
                copy(entry, inStandIn(DEV, entry));
            }
        }
        for (Path entry : FileLookups.entries(gpus.folder())) {
            if (job.hasGpus()
                    && DRIVER_DEVICES.matcher(entry.getFileName().toString()).matches()) {
                copy(entry, dev.resolve(entry.getFileName()));
            }
        }
        for (Path file : job.gpuFiles()) {
            bind(gpus.folder().resolve(file), dev.resolve(file));
        }
        steps.add(new MountStep("devpts", folder(dev.resolve("pts")), "devpts", "newinstance,ptmxmode=0666,mode=0620"));
        Files.createSymbolicLink(dev.resolve("ptmx"), Path.of("pts/ptmx"));
        // A private /dev/shm, because restricted jobs of different users have the same uid and could read each other's
        // tensors.
        if (job.restricted() && job.own().stream().noneMatch(own -> own.startsWith(SHARED_MEMORY))) {
            steps.add(new MountStep("tmpfs", folder(dev.resolve("shm")), "tmpfs", "nosuid,nodev,mode=1777"));
        } else {
            bind(SHARED_MEMORY, dev.resolve("shm"));
        }
    }

    private void cover(Path path) throws IOException {
        steps.add(MountStep.bind(Files.isDirectory(path) ? standIn(path) : DEV.resolve("null"), path));
    }

    private void copy(Path entry, Path point) throws IOException {
        if (Files.isSymbolicLink(entry)) {
            folder(requireNonNull(point.getParent()));
            Files.createSymbolicLink(point, Files.readSymbolicLink(entry));
        } else {
            bind(entry, point);
        }
    }

    private void bind(Path source, Path point) throws IOException {
        if (Files.isDirectory(source)) {
            folder(point);
        } else {
            folder(requireNonNull(point.getParent()));
            Files.createFile(point);
        }
        steps.add(MountStep.bind(source, point));
    }

    private Path inStandIn(Path covered, Path path) throws IOException {
        return standIn(covered).resolve(covered.relativize(path));
    }

    private Path standIn(Path covered) throws IOException {
        return folder(standInFor.computeIfAbsent(covered, path -> standIns.resolve(String.valueOf(standInFor.size()))));
    }

    /** Creates the folder so that the job's user can traverse it, whatever the executor's umask. */
    private static Path folder(Path path) throws IOException {
        if (!Files.isDirectory(path)) {
            folder(requireNonNull(path.getParent()));
            Files.setPosixFilePermissions(Files.createDirectory(path), PosixFilePermissions.fromString("rwxr-xr-x"));
        }
        return path;
    }
}
