package dev.weft.executor.container;

import dev.weft.contracts.bus.HostReport.Blame;
import dev.weft.executor.container.engine.ContainerPlan.Bind;
import dev.weft.executor.sandbox.MountTable;
import java.io.IOException;
import java.util.List;

/**
 * Checks, before a container starts, that it gets the files that {@link MountPolicy} admitted. An engine looks each
 * source up again by its name, and a user may have swapped that for a link since.
 */
final class AttachedMounts {
    private AttachedMounts() {}

    /** For Docker, which keeps a subpath within its volume if it knows the field, and else mounts the whole volume. */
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

    /** For Podman, which has made the mounts and holds the container's first process. */
    static void check(long pid, List<Bind> mounts) throws LaunchFailure {
        try {
            check(MountTable.of("self"), MountTable.of(Long.toString(pid)), mounts);
        } catch (IOException outOfSight) {
            throw new LaunchFailure(
                    Blame.JOB, "cannot check the mounts: the executor does not see the engine's processes in /proc");
        }
    }

    /** Mounts are counted and not looked up by target, since the image's own links may lead a target anywhere. */
    static void check(MountTable host, MountTable container, List<Bind> mounts) throws LaunchFailure {
        for (Bind mount : mounts) {
            String place = host.placeOf(mount.source());
            List<Bind> asked = mounts.stream()
                    .filter(other -> host.placeOf(other.source()).equals(place))
                    .toList();
            // A folder brings a copy of each mount inside it, which must not pass for one that was asked for.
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
