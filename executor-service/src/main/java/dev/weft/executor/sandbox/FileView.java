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
 * Plans the mounts of one sandbox. A hidden folder is covered by a stand-in that holds only the job's own folders, at
 * their usual paths. So are /dev and /run, with what the job may see of them.
 */
public final class FileView {
    /** Short, because programs put sockets there, whose paths may have at most 107 bytes. */
    public static final Path PRIVATE_FOLDERS = Path.of("/run/weft");

    private static final Path DEV = Path.of("/dev");
    private static final Path RUN = Path.of("/run");
    private static final List<Path> TEMPORARY = List.of(Path.of("/tmp"), Path.of("/var/tmp"));
    private static final Path SHARED_MEMORY = DEV.resolve("shm");

    /** No disk, no terminal of the machine, and no GPU. */
    private static final Pattern COMMON_DEVICES = Pattern.compile("null|zero|full|u?random|tty|fd|std(in|out|err)|log"
            + "|fuse|kvm|net|hugepages|infiniband|cxi\\d+|hfi1_\\d+|xpmem|knem|gdrdrv|dxg|nvidiactl|nvidia-.+");

    /**
     * What one job is to see.
     *
     * @param own the folders that it keeps, at their own paths
     * @param privateFolders those that it finds in {@link #PRIVATE_FOLDERS}, by name
     * @param gpuFiles as {@link GpuFiles#of} gives them
     * @param user absent if it has the executor's uid
     * @param restricted whether it must leave the files of the executor's user alone
     */
    public record Tenant(
            List<Path> own,
            Map<String, Path> privateFolders,
            List<Path> gpuFiles,
            Path workdir,
            @Nullable RunAs user,
            boolean restricted) {
        /** Root changes the user instead, and leaves the rest to the files' permissions. */
        public boolean needsWriteProtection() {
            return restricted && user == null;
        }
    }

    private final Path standIns;
    private final Tenant tenant;
    private final VisibleMounts mounts = VisibleMounts.read();
    private final Set<Path> hidden = new TreeSet<>();
    private final Map<Path, Path> standInFor = new HashMap<>();
    private final List<MountStep> steps = new ArrayList<>();

    private FileView(Path standIns, Tenant tenant) throws IOException {
        this.standIns = standIns;
        this.tenant = tenant;
    }

    /** Makes the stand-ins in {@code folder}, which must lie in a hidden one, and returns the mounts in their order. */
    public static List<MountStep> plan(Path folder, Tenant tenant, HiddenPaths hidden, GpuFiles gpus)
            throws IOException {
        FileSystemUtils.deleteRecursively(folder);
        return new FileView(Files.createDirectories(folder).toRealPath(), tenant).plan(hidden, gpus);
    }

    private List<MountStep> plan(HiddenPaths paths, GpuFiles gpus) throws IOException {
        Stream.concat(paths.fromEveryJob(), tenant.needsWriteProtection() ? paths.fromRestrictedJobs() : Stream.empty())
                .flatMap(Trees::real)
                .flatMap(mounts::withAliases)
                .forEach(hidden::add);
        steps.add(MountStep.readOnly(standIns, mounts));
        // A bind mount is as writable as its source is at that moment, so these come before the write protection.
        List<Path> replaced = replaceFullFolders();
        for (Path folder : tenant.own()) {
            keep(folder, folder);
        }
        for (Path folder : replaced) {
            // The scratch folders may be covered before this one is.
            Path own = standIn(folder);
            standInFor.put(folder, standIns.resolve("own-" + replaced.indexOf(folder)));
            steps.add(MountStep.bind(own, standIn(folder)));
        }
        for (Map.Entry<String, Path> folder : tenant.privateFolders().entrySet()) {
            show(folder.getValue(), inStandIn(RUN, PRIVATE_FOLDERS.resolve(folder.getKey())));
        }
        if (tenant.needsWriteProtection()) {
            steps.addAll(new WriteProtection(mounts, hidden)
                    .steps(Stream.concat(TEMPORARY.stream(), Stream.of(tenant.workdir()))
                            .toList()));
        }
        List<Path> outermost =
                hidden.stream().filter(path -> !Trees.isBelowAny(path, hidden)).toList();
        for (Path path : outermost) {
            if (!standIns.startsWith(path) && (holdsOwnFolders(path) || !RUN.equals(path.getParent()))) {
                cover(path);
            }
        }
        fillRun();
        fillDev(gpus);
        cover(RUN);
        cover(DEV);
        // Last, since it takes the stand-ins out of sight.
        cover(outermost.stream().filter(standIns::startsWith).findFirst().orElseThrow());
        return steps;
    }

    /** Gives a temporary folder that is too full to protect a writable stand-in, unless the job needs its workdir there. */
    private List<Path> replaceFullFolders() throws IOException {
        Path tmp = tenant.privateFolders().get("tmp");
        if (tmp == null || !tenant.needsWriteProtection()) {
            return List.of();
        }
        List<Path> full = TEMPORARY.stream()
                .flatMap(Trees::real)
                .distinct()
                .filter(folder -> Trees.real(tenant.workdir())
                        .noneMatch(workdir -> workdir.startsWith(folder) && !Trees.isWithinAny(workdir, hidden)))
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
     * Follows the path as the job would, to the first folder that is covered. One that the job's user could not pass,
     * such as root's home, is covered for this.
     */
    private void keep(Path folder, Path path) throws IOException {
        Path at = requireNonNull(path.getRoot());
        for (Path name : path) {
            at = at.resolve(name);
            Path rest = at.relativize(path);
            if (Files.isSymbolicLink(at)) {
                keep(folder, at.toRealPath().resolve(rest));
                return;
            } else if (hidden.contains(at) || isClosed(at)) {
                hidden.add(at);
                show(folder, inStandIn(at, path));
                return;
            }
        }
    }

    private boolean isClosed(Path folder) {
        RunAs user = tenant.user();
        return user != null
                && user.uid() != 0
                && Trees.inode(folder)
                        .filter(file -> !file.mayBeEnteredBy(user.uid(), user.gids()))
                        .isPresent();
    }

    /** A socket that is made again would come out from under its cover. In a copy of /run it stays away. */
    private void fillRun() throws IOException {
        for (Path entry : Trees.entries(RUN)) {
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
        for (Path entry : Trees.entries(DEV)) {
            if (COMMON_DEVICES.matcher(entry.getFileName().toString()).matches()) {
                copy(entry, inStandIn(DEV, entry));
            }
        }
        for (Path file : tenant.gpuFiles()) {
            show(gpus.folder().resolve(file), dev.resolve(file));
        }
        steps.add(new MountStep("devpts", folder(dev.resolve("pts")), "devpts", "newinstance,ptmxmode=0666,mode=0620"));
        Files.createSymbolicLink(dev.resolve("ptmx"), Path.of("pts/ptmx"));
        // Restricted jobs of different users have one uid, and could read each other's tensors there.
        if (tenant.restricted() && tenant.own().stream().noneMatch(own -> own.startsWith(SHARED_MEMORY))) {
            steps.add(new MountStep("tmpfs", folder(dev.resolve("shm")), "tmpfs", "nosuid,nodev,mode=1777"));
        } else {
            show(SHARED_MEMORY, dev.resolve("shm"));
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
            show(entry, point);
        }
    }

    private void show(Path source, Path point) throws IOException {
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

    /** Whatever the executor's umask, the job's user can pass. */
    private static Path folder(Path path) throws IOException {
        if (!Files.isDirectory(path)) {
            folder(requireNonNull(path.getParent()));
            Files.setPosixFilePermissions(Files.createDirectory(path), PosixFilePermissions.fromString("rwxr-xr-x"));
        }
        return path;
    }
}
