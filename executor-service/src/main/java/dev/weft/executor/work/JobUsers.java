package dev.weft.executor.work;

import dev.weft.contracts.bus.AssignmentSet.Assignment;
import dev.weft.contracts.jobs.RunAs;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Whose rights a job has on the host's files. */
public final class JobUsers {
    public static final RunAs NOBODY = new RunAs(65534, List.of(65534));

    private JobUsers() {}

    public static boolean isAdmins(Assignment assignment) {
        return assignment.submitter() != null && assignment.submitter().admin();
    }

    /** Whether it has neither an account of its own nor an admin for its owner. */
    public static boolean isRestricted(Assignment assignment) {
        return assignment.runAs() == null && !isAdmins(assignment);
    }

    /** Null leaves it to the image. That can name any user, root too, and so must not choose for a job with mounts. */
    public static @Nullable RunAs inContainer(Assignment assignment) {
        return isRestricted(assignment) && !assignment.spec().mounts().isEmpty() ? NOBODY : assignment.runAs();
    }
}
