package dev.weft.executor.sandbox;

import java.nio.file.Path;

/** One line of an fstab. */
public record MountStep(String source, Path target, String type, String options) {
    static MountStep bind(Path source, Path target) {
        return new MountStep(source.toString(), target, "none", "rbind");
    }

    /** Mounts below the path are not affected. */
    static MountStep readOnly(Path path, VisibleMounts mounts) {
        return new MountStep(path.toString(), path, "none", "rbind,ro" + mounts.restrictionsAt(path));
    }

    /** {@code mount -a} skips a line for {@code /}, so the root is written as {@code /.}. */
    static MountStep remountReadOnly(Path mountPoint, VisibleMounts mounts) {
        return new MountStep(
                "none",
                mountPoint.getNameCount() == 0 ? mountPoint.resolve(".") : mountPoint,
                "none",
                "remount,bind,ro" + mounts.restrictionsAt(mountPoint));
    }
}
