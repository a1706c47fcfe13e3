package dev.weft.scheduling.fast;

import dev.weft.scheduling.model.ServiceDemand;
import java.util.List;

/**
 * Tries leaving the top of a service's demand unmet. A short peak can keep out a long job that is worth more than the
 * shortfall would cost.
 */
final class PeakShaving {
    /** How many lower caps on demand are tried, over all services. */
    private static final int TRIALS = 8;

    /** Each try gets the main search's moves divided by this. */
    private static final int MOVES_DIVISOR = 4;

    private PeakShaving() {}

    /** Returns the best schedule found under any of the lower caps, or {@code first} if none is better. */
    static JobSchedule improve(JobSchedule first, RelaxedSolution relaxed, int moves) {
        PreparedProblem prepared = first.fixedWork().prepared();
        List<ServiceDemand> services = prepared.problem().services();
        int tried = Math.min(TRIALS, services.size());
        double largestLoss = largestLoss(first);
        JobSchedule best = first;
        int[] bestCaps = prepared.peaks();
        for (int service = 0; service < tried; service++) {
            ServiceDemand demand = services.get(service);
            int[] demandCaps = bestCaps.clone();
            int lowest = Math.max(demand.minGpus(), demandCaps[service] - TRIALS / tried);
            while (--demandCaps[service] >= lowest
                    && prepared.problem().shortfallPrice() * shortfall(demand, demandCaps[service]) < largestLoss) {
                FixedWork fixedWork = new FixedWork(prepared, demandCaps);
                RelaxedSolution shaved = fixedWork.priceSolver().solutionAt(relaxed.prices());
                if (JobSchedule.beats(fixedWork.baseObjective() + shaved.bound(), best.objective())) {
                    JobSchedule schedule = InitialSchedules.byBids(fixedWork, shaved);
                    LocalSearch.improve(schedule, shaved, moves / MOVES_DIVISOR);
                    if (schedule.beats(best)) {
                        best = schedule;
                        bestCaps = demandCaps.clone();
                    }
                }
            }
        }
        return best;
    }

    /** The largest gap between a job's ideal reward and what it earns. A shortfall that costs more is not tried. */
    private static double largestLoss(JobSchedule schedule) {
        Candidate[] jobs = schedule.fixedWork().prepared().jobs();
        double loss = 0;
        for (int job = 0; job < jobs.length; job++) {
            loss = Math.max(loss, jobs[job].idealReward() - schedule.slotOf(job).reward());
        }
        return loss;
    }

    /** In GPU-steps. */
    private static long shortfall(ServiceDemand service, int demandCap) {
        long shortfall = 0;
        for (int step = 0; step < service.demand().size(); step++) {
            shortfall += Math.max(0, service.wantedAt(step) - demandCap);
        }
        return shortfall;
    }
}
