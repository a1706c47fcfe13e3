package dev.weft.executor.space;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.weft.executor.linux.KernelFiles;
import dev.weft.executor.linux.MountTable;
import dev.weft.executor.space.Coreutils.Allocation;
import dev.weft.executor.space.Coreutils.Inode;
import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Tracks the files on one volume that an attempt has had open for writing, wherever they are. */
final class WrittenFiles {
    /** Keeps a measurement short, and stat's command line within its limit. */
    private static final int MAX_FILES = 256;

    private static final Pattern MOUNT_ID = Pattern.compile("mnt_id:\\s*(\\d+)");

    /** Local file systems whose files may report a different device from their mount's. */
    private static final Set<String> WITH_DEVICES_OF_THEIR_OWN =
            Set.of("overlay", "fuse.fuse-overlayfs", "btrfs", "bcachefs", "zfs");

    /** @param created whether the file was new when first seen, so that its whole size counts for the attempt */
    private record KnownFile(Path name, long initialBytes, boolean created) {}

    private record OpenFile(Path name, Path descriptor) {}

    private final Volume volume;
    private final Map<Inode, KnownFile> known = new LinkedHashMap<>();

    /** The ids of each process's mounts that may be on this volume, cached for one measurement. */
    private final Map<Long, Set<String>> mountsOnVolume = new HashMap<>();

    WrittenFiles(Volume volume) {
        this.volume = volume;
    }

    /** Finds the files that the processes have open, and returns by how many bytes all known files have grown. */
    long measure(List<Long> processes, List<Long> inContainers, Instant lastSurvey) throws IOException {
        mountsOnVolume.clear();
        Map<Inode, OpenFile> open = new HashMap<>();
        processes.forEach(pid -> findOpen(pid, false, open));
        inContainers.forEach(pid -> findOpen(pid, true, open));
        List<Path> paths = new ArrayList<>();
        open.values().forEach(file -> paths.add(file.descriptor()));
        open.values().forEach(file -> paths.add(file.name()));
        known.values().forEach(file -> paths.add(file.name()));
        Map<Inode, Allocation> now = Coreutils.allocations(paths);
        known.keySet().retainAll(now.keySet());
        open.forEach((inode, file) -> {
            Allocation allocation = now.get(inode);
            if (allocation != null) {
                boolean created = allocation.createdAtSecond() >= lastSurvey.getEpochSecond();
                known.putIfAbsent(inode, new KnownFile(file.name(), created ? 0 : allocation.bytes(), created));
            }
        });
        known.keySet().stream()
                .limit(Math.max(0, known.size() - MAX_FILES))
                .toList()
                .forEach(known::remove);
        return now.entrySet().stream()
                .mapToLong(file -> {
                    KnownFile before = known.get(file.getKey());
                    return before == null ? 0 : file.getValue().bytes() - before.initialBytes();
                })
                .sum();
    }

    /** The files that the attempt created itself. */
    Map<Inode, Path> created() {
        return known.entrySet().stream()
                .filter(file -> file.getValue().created())
                .collect(Collectors.toMap(
                        Map.Entry::getKey, file -> file.getValue().name()));
    }

    private void findOpen(long pid, boolean inContainer, Map<Inode, OpenFile> open) {
        try (DirectoryStream<Path> descriptors = Files.newDirectoryStream(Path.of("/proc/" + pid + "/fd"))) {
            for (Path descriptor : descriptors) {
                if (open.size() < MAX_FILES) {
                    addIfOnVolume(pid, descriptor, inContainer, open);
                }
            }
        } catch (IOException | DirectoryIteratorException endedOrAnotherUsers) {
            // The process has ended or cannot be inspected. The attempt's folders are still measured.
        }
    }

    private void addIfOnVolume(long pid, Path descriptor, boolean inContainer, Map<Inode, OpenFile> open) {
        try {
            // The link's own mode shows how the file was opened.
            if (!Files.getPosixFilePermissions(descriptor, NOFOLLOW_LINKS).contains(PosixFilePermission.OWNER_WRITE)
                    || !Files.readSymbolicLink(descriptor).isAbsolute()
                    || !mayBeOnVolume(pid, descriptor)
                    || !Files.isRegularFile(descriptor)) {
                return;
            }
            Inode inode = inodeOf(descriptor);
            // A container's writable layer has its own device, and is recognised by reporting the size of the disk
            // beneath it.
            if (inode.device() == volume.device()
                    || (inContainer && descriptor.toFile().getTotalSpace() == volume.totalBytes())) {
                open.put(inode, new OpenFile(Files.readSymbolicLink(descriptor), descriptor));
            }
        } catch (IOException closed) {
            // The file was closed. If it was seen before, it is still measured by its name.
        }
    }

    /** Decides by the file's mount, because reading the file's own attributes would hang if its storage does. */
    private boolean mayBeOnVolume(long pid, Path descriptor) {
        Matcher mount = MOUNT_ID.matcher(KernelFiles.ofProcess(pid, "fdinfo/" + descriptor.getFileName()));
        return mount.find()
                && mountsOnVolume.computeIfAbsent(pid, this::readMountsOnVolume).contains(mount.group(1));
    }

    private Set<String> readMountsOnVolume(long pid) {
        return MountTable.parse(KernelFiles.ofProcess(pid, "mountinfo")).lines().stream()
                .filter(mount -> mount.device().equals(volume.majorAndMinor())
                        || WITH_DEVICES_OF_THEIR_OWN.contains(mount.type()))
                .map(MountTable.Line::id)
                .collect(Collectors.toSet());
    }

    private static Inode inodeOf(Path file) throws IOException {
        return new Inode((Long) Files.getAttribute(file, "unix:dev"), (Long) Files.getAttribute(file, "unix:ino"));
    }
}
