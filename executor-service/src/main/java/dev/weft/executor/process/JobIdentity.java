package dev.weft.executor.process;

import dev.weft.contracts.bus.AssignmentSet.Assignment;
import dev.weft.contracts.jobs.RunAs;
import dev.weft.executor.disk.Account;
import dev.weft.executor.work.JobUsers;
import org.jspecify.annotations.Nullable;

/**
 * Who a process job runs as.
 *
 * @param user the user to change to, which only root can
 * @param restricted whether it has neither an account of its own nor an admin for its owner
 */
public record JobIdentity(@Nullable RunAs user, boolean restricted) {
    public static JobIdentity of(Assignment assignment) {
        return JobUsers.isRestricted(assignment)
                ? ofRestrictedJobs()
                : new JobIdentity(Account.isRoot() ? assignment.runAs() : null, false);
    }

    static JobIdentity ofRestrictedJobs() {
        return new JobIdentity(Account.isRoot() ? JobUsers.NOBODY : null, true);
    }

    /** Without a sandbox it would have all that the executor has, which only an admin may. */
    static boolean needsSandbox(Assignment assignment) {
        RunAs account = assignment.runAs();
        return !JobUsers.isAdmins(assignment) && (account == null || account.uid() == Account.uid());
    }
}
