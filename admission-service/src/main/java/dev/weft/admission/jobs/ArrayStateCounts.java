package dev.weft.admission.jobs;

import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.Reason;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** How many of an array's jobs are in each state, and the state that this gives the array. */
record ArrayStateCounts(Map<JobState, Integer> counts) {
    Map<String, Integer> byName() {
        Map<String, Integer> named = new LinkedHashMap<>();
        new TreeMap<>(counts).forEach((state, count) -> named.put(state.wireName(), count));
        return named;
    }

    boolean haveBegun() {
        return of(JobState.QUEUED) + of(JobState.STOPPING) + of(JobState.CANCELLED) < total();
    }

    boolean haveEnded() {
        return counts.keySet().stream().allMatch(JobState::hasEnded);
    }

    JobState result(boolean arrayWasCancelled) {
        if (of(JobState.SUCCEEDED) == total()) {
            return JobState.SUCCEEDED;
        }
        return arrayWasCancelled || of(JobState.FAILED) == 0 ? JobState.CANCELLED : JobState.FAILED;
    }

    @Nullable
    Reason incompleteReason() {
        if (of(JobState.SUCCEEDED) == total()) {
            return null;
        }
        return new Reason(
                "array_incomplete",
                "of its %d jobs: %d succeeded, %d failed, %d cancelled"
                        .formatted(total(), of(JobState.SUCCEEDED), of(JobState.FAILED), of(JobState.CANCELLED)));
    }

    private int of(JobState state) {
        return counts.getOrDefault(state, 0);
    }

    private int total() {
        return counts.values().stream().mapToInt(Integer::intValue).sum();
    }
}
