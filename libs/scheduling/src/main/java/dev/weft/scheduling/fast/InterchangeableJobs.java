package dev.weft.scheduling.fast;

import dev.weft.scheduling.model.JobDemand;
import java.util.HashMap;
import java.util.Map;

/** Restores first come, first served among jobs that can trade slots with no change to the objective. */
final class InterchangeableJobs {
    private record Kind(double priority, double gpuHours, int earliest, int due, int minGpus, int maxGpus) {
        static Kind of(Candidate candidate) {
            JobDemand job = candidate.job();
            return new Kind(
                    job.priority(),
                    job.gpuHours(),
                    candidate.earliest(),
                    job.dueStep(),
                    job.gpus().min(),
                    job.gpus().max());
        }
    }

    private InterchangeableJobs() {}

    /** The search can swap such jobs by chance. This gives the earlier slot to the job that is listed first. */
    static Slot[] inOrder(Candidate[] jobs, Slot[] slots) {
        Slot[] ordered = slots.clone();
        Map<Kind, Integer> lastOfKind = new HashMap<>();
        int[] previousOfKind = new int[jobs.length];
        for (int job = 0; job < jobs.length; job++) {
            Integer last = lastOfKind.put(Kind.of(jobs[job]), job);
            previousOfKind[job] = last == null ? -1 : last;
            int at = job;
            for (;
                    previousOfKind[at] >= 0 && ordered[previousOfKind[at]].start() > slots[job].start();
                    at = previousOfKind[at]) {
                ordered[at] = ordered[previousOfKind[at]];
            }
            ordered[at] = slots[job];
        }
        return ordered;
    }
}
