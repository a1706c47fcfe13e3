package dev.weft.executor.sandbox;

import dev.weft.executor.disk.CurrentAccount;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Keeps a job that has the executor's uid from changing that user's files. Every file system becomes read-only, except
 * for world-writable folders such as /tmp. The entries that those already hold are made read-only one by one.
 */
final class WriteProtection {
    /**
     * Each protected entry needs a mount. A folder with more is not shared with the job, so that filling it cannot slow
     * down every launch.
     */
    private static final int MAX_ENTRIES = 2000;

    private static final Set<Path> MOUNTED_BY_SANDBOX = Set.of(Path.of("/proc"));

    private final VisibleMounts mounts;
    private final Set<Path> hidden;
    private final int uid = CurrentAccount.uid();

    WriteProtection(VisibleMounts mounts, Set<Path> hidden) {
        this.mounts = mounts;
        this.hidden = hidden;
    }

    List<MountStep> steps(List<Path> shared) {
        List<MountStep> steps = new ArrayList<>();
        Set<Path> open = new HashSet<>();
        List<Path> locked = new ArrayList<>();
        for (Path folder :
                shared.stream().flatMap(FileLookups::real).sorted().distinct().toList()) {
            if (!FileLookups.isWithinAny(folder, hidden) && isWorldWritable(folder)) {
                contents(folder).ifPresent(entries -> {
                    open.add(folder);
                    locked.addAll(entries);
                    if (!mounts.isMountPoint(folder)) {
                        steps.add(MountStep.bind(folder, folder));
                    }
                });
            }
        }
        mounts.writableMountPoints().stream()
                .filter(point -> !open.contains(point) && !FileLookups.isWithinAny(point, MOUNTED_BY_SANDBOX))
                .filter(point -> !FileLookups.isWithinAny(point, hidden))
                .filter(point -> Stream.ofNullable(point.getParent()).allMatch(Files::isExecutable))
                .forEach(point -> steps.add(MountStep.remountReadOnly(point, mounts)));
        locked.stream()
                .distinct()
                .filter(entry -> !mounts.isMountPoint(entry))
                .forEach(entry -> steps.add(MountStep.readOnly(entry, mounts)));
        return steps;
    }

    boolean isTooFull(Path folder) {
        return !FileLookups.isWithinAny(folder, hidden)
                && isWorldWritable(folder)
                && contents(folder).isEmpty();
    }

    /**
     * Returns the entries to protect in a world-writable folder and in those below it, or empty if there are too many.
     */
    private Optional<List<Path>> contents(Path top) {
        List<Path> locked = new ArrayList<>();
        Deque<Path> folders = new ArrayDeque<>(List.of(top));
        int seen = 0;
        while (!folders.isEmpty()) {
            for (Path entry : FileLookups.entries(folders.pop())) {
                FileLookups.Attributes file = FileLookups.attributes(entry).orElse(null);
                if (file == null || file.isLink() || hidden.contains(entry) || !mayHoldOwnFiles(entry, file)) {
                    continue;
                } else if (++seen > MAX_ENTRIES) {
                    return Optional.empty();
                }
                if (isWorldWritable(entry)) {
                    folders.push(entry);
                } else if (file.isFolder() || !file.anyoneMayWrite()) {
                    locked.add(entry);
                }
            }
        }
        return Optional.of(locked);
    }

    private boolean mayHoldOwnFiles(Path entry, FileLookups.Attributes file) {
        return file.uid() == uid || (file.isFolder() && Files.isExecutable(entry));
    }

    private static boolean isWorldWritable(Path folder) {
        return FileLookups.attributes(folder)
                        .filter(file -> file.isFolder() && file.anyoneMayWrite())
                        .isPresent()
                && Files.isReadable(folder);
    }
}
