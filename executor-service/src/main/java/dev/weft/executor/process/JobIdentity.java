package dev.weft.executor.process;

import dev.weft.contracts.bus.AssignmentSet.Assignment;
import dev.weft.contracts.jobs.RunAs;
import dev.weft.executor.disk.CurrentAccount;
import dev.weft.executor.work.JobUsers;
import org.jspecify.annotations.Nullable;

/**
 * Who a process job runs as.
 *
 * @param user the user to switch to, which only a root executor can do
 * @param restricted whether the job has no account of its own and was not submitted by an admin
 */
public record JobIdentity(@Nullable RunAs user, boolean restricted) {
    public static JobIdentity of(Assignment assignment) {
        return JobUsers.isRestricted(assignment)
                ? ofRestrictedJobs()
                : new JobIdentity(CurrentAccount.isRoot() ? assignment.runAs() : null, false);
    }

    static JobIdentity ofRestrictedJobs() {
        return new JobIdentity(CurrentAccount.isRoot() ? JobUsers.NOBODY : null, true);
    }

    /**
     * Whether the job would have all of the executor's rights without a sandbox, which is allowed only for an admin's
     * job.
     */
    public static boolean needsSandbox(Assignment assignment) {
        RunAs account = assignment.runAs();
        return !JobUsers.isSubmittedByAdmin(assignment) && (account == null || account.uid() == CurrentAccount.uid());
    }
}
