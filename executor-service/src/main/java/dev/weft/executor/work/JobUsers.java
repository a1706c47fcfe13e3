package dev.weft.executor.work;

import dev.weft.contracts.bus.AssignmentSet.Assignment;
import dev.weft.contracts.jobs.RunAs;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Decides which user's rights a job has on the host's files. */
public final class JobUsers {
    public static final RunAs NOBODY = new RunAs(65534, List.of(65534));

    private JobUsers() {}

    public static boolean isSubmittedByAdmin(Assignment assignment) {
        return assignment.submitter() != null && assignment.submitter().admin();
    }

    /** Whether the job has no account of its own and was not submitted by an admin. */
    public static boolean isRestricted(Assignment assignment) {
        return assignment.runAs() == null && !isSubmittedByAdmin(assignment);
    }

    /**
     * Null means the image's user. An image can name any user, including root, so it never decides for a restricted job
     * that mounts host files.
     */
    public static @Nullable RunAs inContainer(Assignment assignment) {
        return isRestricted(assignment) && !assignment.spec().launch().mounts().isEmpty() ? NOBODY : assignment.runAs();
    }
}
