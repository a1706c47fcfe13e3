package dev.weft.executor.container;

import dev.weft.contracts.bus.HostReport.Blame;
import dev.weft.executor.container.engine.ContainerPlan.Bind;
import dev.weft.executor.linux.MountTable;
import java.io.IOException;
import java.util.List;

/**
 * Checks, before a container starts, that it has the files that {@link MountPolicy} approved. The engine looks each
 * source up again by name, and a user may have replaced it with a symbolic link since the approval.
 */
final class AttachedMountCheck {
    private AttachedMountCheck() {}

    /**
     * The check for Docker. It confines a subpath to its volume, but a version that does not know the field mounts the
     * whole volume.
     */
    static void checkSubpathsKept(long kept, List<Bind> mounts) throws LaunchFailure {
        List<Bind> asked =
                mounts.stream().filter(mount -> mount.beneath() != null).toList();
        if (kept != asked.size()) {
            throw new LaunchFailure(
                    Blame.JOB,
                    "cannot mount " + asked.get(0).source() + ": users can change "
                            + asked.get(0).beneath()
                            + ", so mount that folder whole, or give the host Docker 26 or later");
        }
    }

    /**
     * The check for Podman, which at this point has made the mounts and has not yet released the container's first
     * process.
     */
    static void check(long pid, List<Bind> mounts) throws LaunchFailure {
        try {
            check(MountTable.of("self"), MountTable.of(Long.toString(pid)), mounts);
        } catch (IOException outOfSight) {
            throw new LaunchFailure(
                    Blame.JOB, "cannot check the mounts: the executor does not see the engine's processes in /proc");
        }
    }

    /**
     * Counts mounts by source, and does not look them up by target, because symbolic links in the image can move a
     * target anywhere.
     */
    static void check(MountTable host, MountTable container, List<Bind> mounts) throws LaunchFailure {
        for (Bind mount : mounts) {
            String place = host.placeOf(mount.source());
            List<Bind> asked = mounts.stream()
                    .filter(other -> host.placeOf(other.source()).equals(place))
                    .toList();
            // Mounting a folder also copies the mounts inside it. Those copies must not count as requested mounts.
            List<MountTable.Line> copies = mounts.stream()
                    .flatMap(outer -> at(place, host.below(outer.source())).stream())
                    .toList();
            List<MountTable.Line> found = at(place, container.lines());
            if (found.size() < asked.size() + copies.size()
                    || readOnly(found) < asked.stream().filter(Bind::readOnly).count() + readOnly(copies)) {
                throw new LaunchFailure(
                        Blame.JOB, "cannot mount " + mount.source() + ": it was moved or replaced after its check");
            }
        }
    }

    private static List<MountTable.Line> at(String place, List<MountTable.Line> lines) {
        return lines.stream().filter(line -> line.place().equals(place)).toList();
    }

    private static long readOnly(List<MountTable.Line> lines) {
        return lines.stream().filter(MountTable.Line::readOnly).count();
    }
}
