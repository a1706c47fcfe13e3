package dev.weft.scheduling.pool;

import java.time.Instant;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * {@link Ageing} for CPU jobs, by the core time that goes to later jobs and in the turnover of the jobs that name cores.
 * Only the oldest job of each line ages, and a raised job's start takes the raises of its user's later jobs. A long
 * backlog thus wins one start at a time, and other users keep their turns.
 */
final class CpuJobAgeing {
    private final Backlog backlog;
    private final Inventory inventory;
    private final Ageing ageing;
    private Turnover turnover = Turnover.NONE;

    CpuJobAgeing(Backlog backlog, Inventory inventory, Instant now) {
        this.backlog = backlog;
        this.inventory = inventory;
        ageing = new Ageing(now, CpuJobAgeing::cores);
    }

    /** A GPU job on its default share keeps no CPU job waiting. One that names only memory counts as one core. */
    private static int cores(Run run) {
        Needs needs = run.job().needs();
        return needs.reservesResources() && run.job().preemptionClass() != PreemptionClass.REPLICA
                ? Math.max(1, (int) Math.ceil(needs.resources().cores()))
                : 0;
    }

    int band(Job job) {
        return ageing.band(job);
    }

    void raise(WaitingLine.Place place) {
        ageing.raise(place);
    }

    void forget(JobId job) {
        ageing.forget(job);
    }

    void copyTurnover(CpuJobAgeing original) {
        turnover = original.turnover;
    }

    void started(WaitingLine.Place place) {
        Job job = place.job();
        forget(job.id());
        if (job.isCpuOnly() && place.isRaised()) {
            List<WaitingLine.Place> later = backlog.cpuLines().stream()
                    .filter(line -> line.first().job().owner().equals(job.owner()))
                    .flatMap(line -> line.bySeniority().stream())
                    .filter(other -> WaitingLine.BY_AGE.compare(other, place) > 0)
                    .toList();
            later.forEach(other -> forget(other.job().id()));
            later.forEach(this::updateBand);
        }
    }

    void ended(Run run, Instant now) {
        int cores = cores(run);
        if (cores > 0) {
            ageing.count(run, now);
            turnover = turnover.after(
                    cores, run.hoursRun(now), cores * (inventory.runs().size() + 1));
        }
    }

    void advance(Instant now) {
        if (backlog.cpuLines().isEmpty()) {
            ageing.skipTo(now);
            return;
        }
        List<Run> runs = inventory.runs().stream().filter(run -> cores(run) > 0).toList();
        double periodHours = SchedulerTuning.AGEING_PERIOD_TURNOVERS * turnover.hours(runs, CpuJobAgeing::cores, now);
        if (ageing.isDue(now, periodHours)) {
            List<WaitingLine.Place> oldest = backlog.cpuLines().stream()
                    .map(line -> Collections.min(line.bySeniority(), WaitingLine.BY_AGE))
                    .toList();
            oldest.forEach(place -> ageing.begin(place.job().id()));
            ageing.sweep(oldest, job -> false, runs, now, periodHours);
            oldest.forEach(this::updateBand);
        }
    }

    private void updateBand(WaitingLine.Place place) {
        if (place.band() != band(place.job())) {
            backlog.put(place.job(), band(place.job()), place.deadline());
        }
    }

    /** The GPU jobs whose claimed GPUs are all free, while a later CPU job runs on one of those hosts. */
    Set<JobId> overtakenGpuJobs(List<Claim> claims) {
        Set<JobId> overtaken = new HashSet<>();
        for (Claim claim : claims) {
            WaitingLine.Place place = backlog.place(claim.job());
            if (place != null && !claim.keepsCores() && place.job().needs().reservesResources()) {
                List<Run> runs = claim.block().parts().stream()
                        .flatMap(part -> inventory.runsOn(part.host()).stream())
                        .toList();
                if (runs.stream().noneMatch(run -> run.block().overlaps(claim.block()))
                        && runs.stream()
                                .map(Run::job)
                                .anyMatch(job -> job.isCpuOnly()
                                        && job.submittedAt().isAfter(place.job().submittedAt()))) {
                    overtaken.add(claim.job());
                }
            }
        }
        return overtaken;
    }
}
