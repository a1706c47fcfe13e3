package dev.weft.scheduling.fast;

import dev.weft.scheduling.model.Hold;
import dev.weft.scheduling.model.JobDemand;
import dev.weft.scheduling.model.NoPlanException;
import dev.weft.scheduling.model.Plan;
import dev.weft.scheduling.model.Problem;
import java.util.ArrayList;
import java.util.List;

/** What the waiting jobs are planned around: the holds, the running jobs and a first layout of the services. */
final class FixedWork {
    private final PreparedProblem prepared;
    private final Occupancy occupancy;
    private final List<Plan.Placement> inherited = new ArrayList<>();
    private final ServiceLayout services;
    private final ServiceMasks serviceMasks;
    private final GpuSupply supply;
    private final double baseObjective;

    /**
     * @param demandCaps for each service, the most demand that it tries to meet
     */
    FixedWork(PreparedProblem prepared, int[] demandCaps) {
        this.prepared = prepared;
        Problem problem = prepared.problem();
        occupancy = new Occupancy(prepared.groups(), problem.steps());
        for (Hold hold : problem.holds()) {
            occupancy.reserve(hold.gpus(), hold.fromStep(), hold.toStep());
        }
        int overhangRoom = problem.overhangRoom();
        double value = 0;
        for (JobDemand job : problem.jobs()) {
            if (job.isInherited()) {
                Shape shape = prepared.rewards().shape(job, job.running().size());
                inherited.add(inherit(job, shape.length(), occupancy));
                value += prepared.rewards().of(shape, 0);
                overhangRoom -= shape.length() > problem.steps() ? shape.width() : 0;
            }
        }
        services = ServiceLayout.reserve(problem, demandCaps, occupancy);
        serviceMasks =
                ServiceMasks.of(prepared.groups().count() == 1 ? services.holdings() : List.of(), problem.steps());
        supply = new GpuSupply(occupancy, Math.max(0, overhangRoom));
        baseObjective = value - problem.shortfallPrice() * services.shortfall();
    }

    private static Plan.Placement inherit(JobDemand job, int end, Occupancy occupancy) {
        for (GroupBlock part = occupancy.groups().blockOf(job.running()); part != null; part = part.rest()) {
            long held = part.gpus() & ~occupancy.freeThroughout(part.group(), 0, end);
            if (held != 0) {
                int gpu = occupancy.groups().get(part.group()).firstGpu() + Long.numberOfTrailingZeros(held);
                throw new NoPlanException(
                        "No legal plan: job '" + job.id() + "' runs on GPU " + gpu + ", which is held for other work");
            }
        }
        occupancy.reserve(job.running(), 0, end);
        return new Plan.Placement(job.id(), 0, job.running().stream().sorted().toList());
    }

    PreparedProblem prepared() {
        return prepared;
    }

    /** A copy for the caller to change. */
    Occupancy newOccupancy() {
        return occupancy.copy();
    }

    /** Empty on a pool of several host groups, where the search does not move services. */
    ServiceMasks serviceMasks() {
        return serviceMasks;
    }

    GpuSupply supply() {
        return supply;
    }

    PriceSolver priceSolver() {
        return new PriceSolver(prepared.jobs(), prepared.rewards(), supply);
    }

    /** The objective if no waiting job is placed: the running jobs' value less the cost of unmet demand. */
    double baseObjective() {
        return baseObjective;
    }

    Plan planWith(List<Plan.Placement> newJobs, ServiceMasks finalMasks) {
        List<Plan.Placement> jobs = new ArrayList<>(inherited);
        jobs.addAll(newJobs);
        return new Plan(
                List.copyOf(jobs),
                finalMasks == serviceMasks ? services.holdings() : finalMasks.holdings(services.holdings()));
    }
}
