package dev.weft.executor.memory;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.weft.executor.disk.CurrentAccount;
import dev.weft.executor.linux.KernelFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds the delegated version 2 cgroup under which the executor may create a cgroup for each attempt. */
public final class DelegatedCgroup {
    private static final Logger LOG = LoggerFactory.getLogger(DelegatedCgroup.class);

    /**
     * The child cgroup that the executor moves into, because a cgroup that divides memory among children may hold no
     * process itself.
     */
    private static final String LEAF = "executor";

    private DelegatedCgroup() {}

    /**
     * Returns the cgroup, if there is one, after enabling the memory controller for its children. {@code root} is the
     * folder that holds proc and sys.
     */
    public static Optional<Path> take(Path root) {
        List<Path> above = KernelFiles.cgroups(root, "");
        boolean inLeaf = !above.isEmpty() && above.get(0).endsWith(LEAF);
        Path cgroup = above.stream().skip(inLeaf ? 1 : 0).findFirst().orElse(null);
        // systemd cannot restart a service directly in a cgroup whose children still hold running jobs.
        if (cgroup == null || (!inLeaf && cgroup.toString().endsWith(".service")) || !isDelegated(cgroup)) {
            return Optional.empty();
        }
        try {
            if (!inLeaf) {
                Path leaf = Files.createDirectories(cgroup.resolve(LEAF)).resolve("cgroup.procs");
                for (String pid :
                        KernelFiles.text(cgroup.resolve("cgroup.procs")).lines().toList()) {
                    Files.writeString(leaf, pid + "\n", StandardOpenOption.CREATE, StandardOpenOption.APPEND);
                }
            }
            Files.writeString(cgroup.resolve("cgroup.subtree_control"), "+memory");
            LOG.info("Each process job gets a cgroup in {}", cgroup);
            return Optional.of(cgroup);
        } catch (IOException failure) {
            LOG.warn("Cannot use the cgroup {}, so jobs' memory is read from /proc: {}", cgroup, failure.toString());
            return Optional.empty();
        }
    }

    /**
     * Being writable does not prove delegation: root may write to any cgroup, and a user to any under their own
     * systemd.
     */
    private static boolean isDelegated(Path cgroup) {
        List<String> controllers = List.of(
                KernelFiles.text(cgroup.resolve("cgroup.controllers")).strip().split(" ", -1));
        return controllers.contains("memory")
                && Files.isWritable(cgroup)
                && (isMarked(cgroup) || wasHandedOver(cgroup));
    }

    private static boolean isMarked(Path cgroup) {
        try {
            return Arrays.equals((byte[]) Files.getAttribute(cgroup, "user:delegate"), "1".getBytes(US_ASCII));
        } catch (IOException | IllegalArgumentException | UnsupportedOperationException unmarked) {
            return false;
        }
    }

    private static boolean wasHandedOver(Path cgroup) {
        try {
            return !CurrentAccount.isRoot()
                    && Files.getAttribute(cgroup, "unix:uid").equals(CurrentAccount.uid())
                    && !Files.getAttribute(cgroup.resolve(".."), "unix:uid").equals(CurrentAccount.uid());
        } catch (IOException unknown) {
            return false;
        }
    }
}
