package dev.weft.executor.work;

import dev.weft.contracts.bus.AssignmentSet.Assignment;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What a driver needs to start one host's part of an attempt.
 *
 * @param gpuIndexes the positions of the assignment's GPUs among the host's, in PCI order
 */
public record LaunchPlan(
        String host,
        Assignment assignment,
        List<Integer> gpuIndexes,
        ResourceShare share,
        SecretSource.Values secrets,
        Places places) {

    private static final Pattern PORT = Pattern.compile("\\$(WEFT_PORT\\b|\\{WEFT_PORT}|\\(WEFT_PORT\\))");

    /** The port on which it is to listen, if it is a replica. */
    public @Nullable Integer port() {
        return assignment.serving() == null ? null : assignment.rendezvous().port();
    }

    /** Substitutes a replica's port for $WEFT_PORT in the arguments, since no shell expands them. */
    public List<String> command() {
        List<String> arguments = assignment.spec().launch().command();
        Integer port = port();
        return port == null
                ? arguments
                : arguments.stream()
                        .map(argument -> PORT.matcher(argument).replaceAll(port.toString()))
                        .toList();
    }

    /**
     * The paths that the job may write to. The folders exist, and any user that the job or its image runs as can use
     * them.
     *
     * @param request the checkpoint request file. It is created and deleted, so a container mounts its parent folder,
     *     which holds nothing else.
     */
    public record Places(Path scratch, Path checkpoints, Path request) {}
}
