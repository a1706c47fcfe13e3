package dev.weft.executor.container;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.Objects.requireNonNull;

import dev.weft.contracts.bus.HostReport.Blame;
import dev.weft.contracts.jobs.Mount;
import dev.weft.executor.container.ContainerSettings.MountRoot;
import dev.weft.executor.container.engine.ContainerPlan.Bind;
import dev.weft.executor.disk.CurrentAccount;
import dev.weft.executor.linux.MountTable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** Decides which of the host's files a job may mount, and where. */
final class MountPolicy {
    /** These hold devices and the sockets of engines and systemd, through which a job could take any GPU. */
    private static final List<Path> SYSTEM = paths("/dev", "/proc", "/sys", "/run");

    /** NVIDIA's runtime can be configured to attach a GPU for each name that is mounted in these folders. */
    private static final List<Path> GPU_LISTS =
            paths("/var/run/nvidia-container-devices", "/run/nvidia-container-devices");

    private static final List<Path> RESERVED_TARGETS = paths("/dev", "/proc", "/sys", ContainerPlanner.OWN_FOLDER);

    private static final Comparator<MountRoot> BY_DEPTH =
            Comparator.comparingInt(root -> root.path().getNameCount());

    /**
     * The file that marks the data folder of a stack or joined host, which holds tokens and keys as well as the
     * executor's files.
     */
    private static final String DATA_FOLDER_MARK = "weft-format";

    private static final int WRITABLE_BY_OTHERS = 0b000_010_010;
    private static final int STICKY = 1 << 9;

    private final List<MountRoot> roots;
    private final List<Path> forbidden;
    private final MountTable table;

    /** @param weftPaths the engine's socket and Weft's folders, which cannot be mounted even under an allowed root */
    MountPolicy(List<MountRoot> roots, List<Path> weftPaths, MountTable table) {
        this.roots = roots.stream()
                .filter(root -> roots.stream().noneMatch(outer -> isUserLink(outer.path(), root.path())))
                .map(root -> new MountRoot(real(root.path()), root.readOnly()))
                .toList();
        this.forbidden = Stream.concat(
                        SYSTEM.stream(),
                        weftPaths.stream().map(path -> dataFolderAround(path).orElse(path)))
                .map(MountPolicy::real)
                .toList();
        this.table = table;
    }

    /**
     * Checks the mount, and returns it with the links in its source resolved, followed by each file system mounted
     * inside it. Those are listed separately because an engine would leave them writable in a read-only mount, or omit
     * them from a subpath.
     */
    List<Bind> admit(Mount mount) throws LaunchFailure {
        if (!mount.source().startsWith("/") || !mount.target().startsWith("/")) {
            throw refusal(Blame.JOB_FOR_GOOD, mount, "both paths must be absolute");
        }
        Path target = Path.of(mount.target()).normalize();
        if (overlaps(target, RESERVED_TARGETS) || namesGpus(target.toString())) {
            throw refusal(Blame.JOB_FOR_GOOD, mount, "nothing may be mounted at " + target);
        }
        Path source = real(Path.of(mount.source()));
        Optional<String> refusalReason = refusalReason(source, mount.readOnly());
        if (refusalReason.isPresent()) {
            throw refusal(Blame.JOB, mount, refusalReason.get());
        }
        Map<Path, Bind> binds = new LinkedHashMap<>(Map.of(source, bind(source, target, mount.readOnly())));
        for (MountTable.Line line : table.below(source.toString())) {
            Path inner = Path.of(line.point());
            if (!line.type().equals("autofs")
                    && isMountable(inner)
                    && real(inner).equals(inner)) {
                Path innerTarget = target.resolve(source.relativize(inner));
                binds.put(inner, bind(inner, innerTarget, mount.readOnly() || line.readOnly()));
            }
        }
        return List.copyOf(binds.values());
    }

    /**
     * For Docker, which cannot verify a source and can only confine it to the folder in which it could be replaced. The
     * whole of that folder must therefore be allowed.
     */
    void admitAllBeneath(Bind bind) throws LaunchFailure {
        String folder = bind.beneath();
        if (folder != null && refusalReason(Path.of(folder), bind.readOnly()).isPresent()) {
            throw new LaunchFailure(
                    Blame.JOB,
                    "cannot mount " + bind.source() + " on Docker: users can change " + folder
                            + ", which holds Weft's files or a read-only folder; let only root write to it");
        }
    }

    private Optional<String> refusalReason(Path source, boolean readOnly) {
        Optional<MountRoot> root = rootsOf(source).max(BY_DEPTH);
        if (root.isEmpty()) {
            return Optional.of("it is not under a path in " + ContainerSettings.PREFIX + ".mounts");
        }
        if (overlaps(source, forbidden) || dataFolderAround(source).isPresent()) {
            return Optional.of("it would expose the host's devices, its engine or Weft's own files");
        }
        if (!isMountable(source)) {
            return Optional.of("the host has no such file or folder");
        }
        boolean readOnlyRequired = root.get().readOnly()
                || roots.stream()
                        .anyMatch(inner -> inner.readOnly() && inner.path().startsWith(source));
        return readOnlyRequired && !readOnly ? Optional.of("the host allows it only with readOnly") : Optional.empty();
    }

    /**
     * Finds the outermost folder in which a user could replace part of the source's path. The path down to an allowed
     * root is the admin's responsibility, and is not checked.
     */
    private Bind bind(Path source, Path target, boolean readOnly) {
        Path folder = rootsOf(source).min(BY_DEPTH).orElseThrow().path();
        while (!folder.equals(source)) {
            Path entry = folder.resolve(source.getName(folder.getNameCount()));
            if (canBeSwapped(folder, entry)) {
                return new Bind(source.toString(), target.toString(), readOnly, folder.toString());
            }
            folder = entry;
        }
        return new Bind(source.toString(), target.toString(), readOnly, null);
    }

    private Stream<MountRoot> rootsOf(Path source) {
        return roots.stream().filter(allowed -> source.startsWith(allowed.path()));
    }

    /** Whether an allowed folder inside another one goes through a symbolic link that a user could have made. */
    private static boolean isUserLink(Path outer, Path inner) {
        return inner.startsWith(outer)
                && !inner.equals(outer)
                && !real(inner).equals(real(outer).resolve(outer.relativize(inner)))
                && Stream.iterate(inner, entry -> !entry.equals(outer), Path::getParent)
                        .anyMatch(entry -> canBeSwapped(real(requireNonNull(entry.getParent())), entry));
    }

    /**
     * Whether a user can rename this entry. In a folder that others may write to, so may restricted jobs, which have
     * the executor's uid.
     */
    private static boolean canBeSwapped(Path folder, Path entry) {
        try {
            int mode = (Integer) Files.getAttribute(folder, "unix:mode", NOFOLLOW_LINKS);
            return (mode & WRITABLE_BY_OTHERS) == 0
                    ? !isTrusted(folder)
                    : (mode & STICKY) == 0 || owner(folder) != 0 || owner(entry) != 0;
        } catch (IOException changedMeanwhile) {
            return true;
        }
    }

    private static boolean isTrusted(Path file) throws IOException {
        int owner = owner(file);
        return owner == 0 || owner == CurrentAccount.uid();
    }

    private static int owner(Path file) throws IOException {
        return (Integer) Files.getAttribute(file, "unix:uid", NOFOLLOW_LINKS);
    }

    private static Optional<Path> dataFolderAround(Path path) {
        return Stream.iterate(real(path), Objects::nonNull, Path::getParent)
                .filter(MountPolicy::isDataFolder)
                .findFirst();
    }

    /**
     * The marker counts only if the folder's owner owns it. Otherwise any user could block a shared folder by creating
     * one.
     */
    private static boolean isDataFolder(Path folder) {
        try {
            return owner(folder.resolve(DATA_FOLDER_MARK)) == owner(folder);
        } catch (IOException unmarked) {
            return false;
        }
    }

    private static boolean isMountable(Path path) {
        return Files.isDirectory(path, NOFOLLOW_LINKS) || Files.isRegularFile(path, NOFOLLOW_LINKS);
    }

    /** Compares by string prefix and not by whole path names, as NVIDIA's runtime does. */
    static boolean namesGpus(String target) {
        String path = Path.of("/").resolve(target).normalize().toString();
        return GPU_LISTS.stream().anyMatch(list -> path.startsWith(list.toString()));
    }

    private static boolean overlaps(Path path, List<Path> others) {
        return others.stream().anyMatch(other -> path.startsWith(other) || other.startsWith(path));
    }

    /** Resolves as much of the path as exists, so that a missing file is judged by where it would be. */
    private static Path real(Path path) {
        try {
            return path.toRealPath();
        } catch (IOException missing) {
            Path parent = path.getParent();
            return parent == null ? path : real(parent).resolve(path.getName(path.getNameCount() - 1));
        }
    }

    private static LaunchFailure refusal(Blame blame, Mount mount, String why) {
        return new LaunchFailure(blame, "cannot mount " + mount.source() + ": " + why);
    }

    private static List<Path> paths(String... names) {
        return Stream.of(names).map(Path::of).toList();
    }
}
