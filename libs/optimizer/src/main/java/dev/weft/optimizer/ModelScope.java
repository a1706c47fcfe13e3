package dev.weft.optimizer;

import dev.weft.scheduling.model.JobDemand;
import dev.weft.scheduling.model.Plan;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;

/**
 * The part of a problem that one model may decide.
 *
 * @param hosts every host that a choice or a service may use
 * @param fixedJobs jobs that stay where they are. A job that is neither fixed nor among the choices is left out.
 * @param services in the problem's order
 */
record ModelScope(BitSet hosts, List<Plan.Placement> fixedJobs, Iterable<Choice> choices, List<ServiceScope> services) {
    /** A job runs in one of these ways on some of these hosts, or not at all unless it is {@code required}. */
    record Choice(JobDemand job, List<RunOption> options, BitSet hosts, boolean required) {}

    /**
     * A service may hold any GPUs of {@code hosts}.
     *
     * @param elsewhere the GPUs that it holds on other hosts at each step, which are fixed
     * @param atLeast how many GPUs it must hold in all at each step
     */
    record ServiceScope(BitSet hosts, List<List<Integer>> elsewhere, List<Integer> atLeast) {
        ServiceScope(BitSet hosts, List<List<Integer>> elsewhere) {
            this(hosts, elsewhere, Collections.nCopies(elsewhere.size(), 0));
        }
    }

    /** Every waiting job and every service, anywhere. Options are listed on demand, as there may be too many to hold. */
    static ModelScope everything(ProblemInstance instance, Function<JobDemand, List<RunOption>> options) {
        BitSet all = instance.hosts().all();
        List<ServiceScope> services = Collections.nCopies(
                instance.problem().services().size(),
                new ServiceScope(all, Collections.nCopies(instance.steps(), List.of())));
        Iterable<Choice> choices = () -> instance.waiting().stream()
                .map(job -> new Choice(job, options.apply(job), all, false))
                .iterator();
        return new ModelScope(all, instance.inherited(), choices, services);
    }
}
