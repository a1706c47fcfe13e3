package dev.weft.contracts.jobs;

import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What is shown of an array, on the array itself and on each of its jobs.
 *
 * @param id the array's
 * @param index set on its jobs, from 0
 * @param states set on the array itself: how many of its jobs are in each state that has any
 */
public record JobArray(
        String id,
        int count,
        @Nullable Integer maxRunning,
        @Nullable Integer index,
        @Nullable Map<String, Integer> states) {

    private static final Pattern MEMBER_ID = Pattern.compile("(.+)_(\\d{1,9})");

    /** What the id of an array's job says of it. */
    public record Member(String arrayId, int index) {
        /** Empty for any other id. */
        public static Optional<Member> parse(String jobId) {
            Matcher id = MEMBER_ID.matcher(jobId);
            return id.matches()
                    ? Optional.of(new Member(id.group(1), Integer.parseInt(id.group(2))))
                    : Optional.empty();
        }
    }

    public String jobId(int at) {
        return id + "_" + at;
    }

    /** How many of the array's jobs come after this one. */
    public int behind() {
        return index == null ? 0 : count - 1 - index;
    }

    public JobArray at(int at) {
        return new JobArray(id, count, maxRunning, at, null);
    }

    public JobArray with(Map<String, Integer> counted) {
        return new JobArray(id, count, maxRunning, null, counted);
    }
}
