package dev.weft.scheduling.fast;

import dev.weft.scheduling.model.NoPlanException;
import dev.weft.scheduling.model.ServiceDemand;
import java.util.List;
import java.util.function.IntUnaryOperator;

/** How many GPUs each service holds at each step, within its range and its swap limit. */
final class ServiceSizes {
    private final List<ServiceDemand> services;
    private final int[] demandCaps;
    private final int[][] sizes;

    /**
     * @param demandCaps for each service, the most demand that it tries to meet; at least its minimum
     * @param capacity the GPUs open to services at each step, which must never fall
     */
    ServiceSizes(List<ServiceDemand> services, int[] demandCaps, int[] capacity) {
        this.services = services;
        this.demandCaps = demandCaps;
        sizes = new int[services.size()][capacity.length];
        int[][] goals = new int[services.size()][];
        for (int service = 0; service < goals.length; service++) {
            goals[service] = goals(service, capacity.length);
        }
        for (int step = 0; step < capacity.length; step++) {
            share(step, capacity[step], goals);
        }
        for (int service = 0; service < sizes.length; service++) {
            trim(services.get(service), sizes[service]);
        }
    }

    int at(int service, int step) {
        return sizes[service][step];
    }

    /**
     * Lowers the sizes to the smallest that meet the same demand. That undoes early growth towards a peak that the
     * service could not reach after all.
     */
    private static void trim(ServiceDemand service, int[] sizes) {
        int before = service.running().size();
        for (int step = 0; step < sizes.length; step++) {
            sizes[step] = Math.max(Math.min(sizes[step], service.wantedAt(step)), before - service.maxSwap());
            before = sizes[step];
        }
        for (int step = sizes.length - 2; step >= 0; step--) {
            sizes[step] = Math.max(sizes[step], sizes[step + 1] - service.maxSwap());
        }
    }

    /** The demand at each step, raised wherever the swap limit means that growth must begin early. */
    private int[] goals(int service, int steps) {
        int[] goals = new int[steps];
        int next = 0;
        for (int step = steps - 1; step >= 0; step--) {
            goals[step] =
                    Math.max(wanted(service, step), next - services.get(service).maxSwap());
            next = goals[step];
        }
        return goals;
    }

    private int wanted(int service, int step) {
        return Math.min(demandCaps[service], services.get(service).wantedAt(step));
    }

    /**
     * Divides a step's capacity: first each service's minimum, then this step's demand, then growth for later steps.
     */
    private void share(int step, int capacity, int[][] goals) {
        long needed = 0;
        for (int service = 0; service < sizes.length; service++) {
            sizes[service][step] = least(service, step);
            needed += sizes[service][step];
        }
        if (needed > capacity) {
            throw new NoPlanException("No legal plan: the services need at least " + needed + " GPUs at step " + step
                    + ", and other work leaves " + capacity);
        }
        int spare = grow(step, capacity - (int) needed, service -> wanted(service, step));
        grow(step, spare, service -> goals[service][step]);
    }

    /** Returns the GPUs still spare. */
    private int grow(int step, int spare, IntUnaryOperator goal) {
        int left = spare;
        for (int service = 0; service < sizes.length; service++) {
            int gain = Math.min(left, Math.min(goal.applyAsInt(service), most(service, step)) - sizes[service][step]);
            if (gain > 0) {
                sizes[service][step] += gain;
                left -= gain;
            }
        }
        return left;
    }

    private int least(int service, int step) {
        ServiceDemand demand = services.get(service);
        int least = Math.max(demand.minGpus(), before(service, step) - demand.maxSwap());
        if (least > most(service, step)) {
            throw new NoPlanException("No legal plan: service '" + demand.id() + "' runs on " + before(service, step)
                    + " GPUs, and a maxSwap of " + demand.maxSwap() + " cannot bring it within " + demand.minGpus()
                    + " to " + demand.maxGpus());
        }
        return least;
    }

    private int most(int service, int step) {
        ServiceDemand demand = services.get(service);
        return step == 0 && demand.running().isEmpty()
                ? demand.maxGpus()
                : (int) Math.min(demand.maxGpus(), (long) before(service, step) + demand.maxSwap());
    }

    private int before(int service, int step) {
        return step == 0 ? services.get(service).running().size() : sizes[service][step - 1];
    }
}
