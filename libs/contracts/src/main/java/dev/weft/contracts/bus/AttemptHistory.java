package dev.weft.contracts.bus;

import static java.util.Objects.requireNonNull;

import java.util.List;

/**
 * One page of the attempts that a host remembers, which a restored stack asks for. They are in the order of their keys,
 * and an empty page is the last.
 *
 * @param after the key that was {@link AssignmentSet#historyAfter asked for}
 */
public record AttemptHistory(String after, List<Part> parts) {
    /** Comes before every key. */
    public static final String START = "";

    public AttemptHistory {
        requireNonNull(after, "after");
        parts = List.copyOf(parts);
    }

    /**
     * The host's part of one attempt, ended or not.
     *
     * @param cancelled whether the stack asked to cancel it
     * @param writtenOff whether the stack had given it up before it ended
     */
    public record Part(
            AssignmentSet.Assignment assignment, HostReport.Work work, boolean cancelled, boolean writtenOff) {
        public Part {
            requireNonNull(assignment, "assignment");
            requireNonNull(work, "work");
        }

        public AttemptId id() {
            return assignment.id();
        }
    }

    public static String key(AttemptId id) {
        return id.jobId() + "." + id.number();
    }
}
