package dev.weft.contracts.bus;

import dev.weft.contracts.jobs.Reason;
import org.jspecify.annotations.Nullable;

/**
 * What has become of the {@linkplain TimeLimitRequested requests} to change one job's time limit.
 *
 * @param current the limit that holds
 * @param granted the request that set it, or 0
 * @param pending a request that was accepted, and that some of the job's hosts have yet to confirm
 * @param latest the highest request that has been seen
 * @param refusal why that one was refused, if it was
 */
public record TimeLimitStatus(
        TimeLimit current,
        long granted,
        @Nullable Pending pending,
        long latest,
        @Nullable Reason refusal) {
    /** The code of a refusal whose cause is about to pass, so that the request should be repeated. */
    public static final String NOT_YET = "not_yet";

    /** The code of a refusal because one of the job's hosts cannot be told. */
    public static final String UNAVAILABLE = "unavailable";

    public record Pending(long request, TimeLimit limit) {}

    public static TimeLimitStatus unchanged(TimeLimit limit) {
        return new TimeLimitStatus(limit, 0, null, 0, null);
    }

    public TimeLimitStatus refusing(long request, Reason why) {
        return new TimeLimitStatus(current, granted, pending, request, why);
    }

    public TimeLimitStatus accepting(long request, TimeLimit limit) {
        return new TimeLimitStatus(current, granted, new Pending(request, limit), request, null);
    }

    /** With the pending request, if there is one, in force. */
    public TimeLimitStatus confirmed() {
        return pending == null ? this : new TimeLimitStatus(pending.limit(), pending.request(), null, latest, refusal);
    }

    /** The limit that the job's hosts are told to enforce. */
    public TimeLimit wanted() {
        return pending == null ? current : pending.limit();
    }

    /** The longest that the job may run, whichever limit its hosts enforce at the moment. */
    public TimeLimit longest() {
        return wanted().isLongerThan(current) ? wanted() : current;
    }
}
