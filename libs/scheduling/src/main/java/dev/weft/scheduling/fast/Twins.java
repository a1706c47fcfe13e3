package dev.weft.scheduling.fast;

import dev.weft.scheduling.model.JobDemand;
import java.util.HashMap;
import java.util.Map;

/** Twins are jobs that can trade places with no change to the objective. */
final class Twins {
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

    private Twins() {}

    /** A move that pays can carry a job past its twin. The earlier slot goes back to the twin that is listed first. */
    static Slot[] inOrder(Candidate[] jobs, Slot[] slots) {
        Slot[] settled = slots.clone();
        Map<Kind, Integer> lastOfKind = new HashMap<>();
        int[] elder = new int[jobs.length];
        for (int job = 0; job < jobs.length; job++) {
            Integer last = lastOfKind.put(Kind.of(jobs[job]), job);
            elder[job] = last == null ? -1 : last;
            int at = job;
            for (; elder[at] >= 0 && settled[elder[at]].start() > slots[job].start(); at = elder[at]) {
                settled[at] = settled[elder[at]];
            }
            settled[at] = slots[job];
        }
        return settled;
    }
}
