package dev.weft.admission.jobs;

import dev.weft.contracts.jobs.JobArray;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.JobView;
import dev.weft.contracts.jobs.Reason;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** The reasons that admission words itself, for jobs that it holds or has held. */
final class HeldReasons {
    static final Reason CANCELLED = new Reason("cancelled", "cancelled on request");

    private static final String DEPENDENCY = "dependency";
    private static final String ARRAY_LIMIT = "array_limit";
    private static final String NOT_BEFORE = "not_before";
    private static final String CHOOSING_QUEUE = "choosing_queue";
    private static final int MAX_NAMED_JOBS = 3;

    private HeldReasons() {}

    static boolean isHeld(JobView job) {
        Reason reason = job.reason();
        return reason != null
                && Set.of(DEPENDENCY, ARRAY_LIMIT, NOT_BEFORE, CHOOSING_QUEUE).contains(reason.code());
    }

    /** One of the lists may be empty. */
    static Reason waitsFor(List<String> toSucceed, List<String> toEnd) {
        List<String> conditions = new ArrayList<>();
        if (!toSucceed.isEmpty()) {
            conditions.add(named(toSucceed) + " to succeed");
        }
        if (!toEnd.isEmpty()) {
            conditions.add(named(toEnd) + " to end");
        }
        return new Reason(DEPENDENCY, "waits for " + String.join(", and for ", conditions));
    }

    private static String named(List<String> ids) {
        int named = Math.min(ids.size(), MAX_NAMED_JOBS);
        return String.join(", ", ids.subList(0, named))
                + (named < ids.size() ? " and " + (ids.size() - named) + " more" : "");
    }

    static Reason waitsUntil(Instant notBefore) {
        return new Reason(NOT_BEFORE, "waits for its notBefore, " + notBefore.truncatedTo(ChronoUnit.SECONDS));
    }

    static Reason failed(String id, JobState end) {
        return new Reason(
                "dependency_failed",
                "it was to run after " + id + ", which " + (end == JobState.FAILED ? "failed" : "was cancelled"));
    }

    /** For a job that someone other than its owner has cancelled. */
    static Reason cancelledBy(String user) {
        return new Reason(CANCELLED.code(), CANCELLED.message() + " by " + user);
    }

    static boolean namesWhoCancelled(Reason why) {
        return why.code().equals(CANCELLED.code()) && !why.equals(CANCELLED);
    }

    static Reason choosing(List<String> queues, boolean inArray) {
        return new Reason(
                CHOOSING_QUEUE,
                "goes to one of the queues " + String.join(", ", queues)
                        + (inArray
                                ? " as the array's earlier jobs start"
                                : " once the allocator has said when it would start in each"));
    }

    static Reason limitedBy(JobArray array) {
        return new Reason(
                ARRAY_LIMIT,
                "waits its turn in the array " + array.id() + ", whose maxRunning is " + array.maxRunning());
    }
}
