package dev.weft.scheduling.fast;

import dev.weft.scheduling.model.Plan;
import java.util.ArrayList;
import java.util.List;

/**
 * The services' GPUs at each step as masks, on a pool of one host group. Schedules share an instance, so it must not be
 * changed once one has it.
 */
final class ServiceMasks {
    private final int steps;
    /** A row of steps for each service, and a last one for all of them together. */
    private final long[] held;

    ServiceMasks(int services, int steps) {
        this.steps = steps;
        held = new long[(services + 1) * steps];
    }

    static ServiceMasks of(List<Plan.ServiceHolding> holdings, int steps) {
        ServiceMasks serviceMasks = new ServiceMasks(holdings.size(), steps);
        for (int service = 0; service < holdings.size(); service++) {
            for (int step = 0; step < steps; step++) {
                serviceMasks.give(
                        service,
                        step,
                        GpuMasks.of(holdings.get(service).gpusByStep().get(step)));
            }
        }
        return serviceMasks;
    }

    boolean isEmpty() {
        return held.length == steps;
    }

    /** Takes the services' GPUs if they are free, and frees them if they are taken. */
    void toggleIn(Occupancy occupancy) {
        for (int step = 0; step < steps && !isEmpty(); step++) {
            occupancy.flip(0, step, allAt(step));
        }
    }

    long at(int service, int step) {
        return held[service * steps + step];
    }

    int sizeAt(int service, int step) {
        return Long.bitCount(at(service, step));
    }

    /** How many GPUs the service gives up after step {@code from}, up to and at step {@code to}. */
    int dropsAfter(int service, int from, int to) {
        int drops = 0;
        for (int step = from; step < to; step++) {
            drops += Math.max(0, sizeAt(service, step) - sizeAt(service, step + 1));
        }
        return drops;
    }

    private long allAt(int step) {
        return held[held.length - steps + step];
    }

    void give(int service, int step, long gpus) {
        held[service * steps + step] = gpus;
        held[held.length - steps + step] |= gpus;
    }

    boolean collidesWith(Slot slot) {
        long gpus = 0;
        for (int step = Math.min(slot.end(), steps) - 1; step >= slot.start(); step--) {
            gpus |= allAt(step);
        }
        return (gpus & slot.block().gpus()) != 0;
    }

    /** @param named the same services, in the same order */
    List<Plan.ServiceHolding> holdings(List<Plan.ServiceHolding> named) {
        List<Plan.ServiceHolding> holdings = new ArrayList<>();
        for (int service = 0; service < named.size(); service++) {
            List<List<Integer>> byStep = new ArrayList<>(steps);
            for (int step = 0; step < steps; step++) {
                boolean same = step > 0 && at(service, step) == at(service, step - 1);
                byStep.add(same ? byStep.get(step - 1) : GpuMasks.bits(at(service, step)));
            }
            holdings.add(new Plan.ServiceHolding(named.get(service).service(), List.copyOf(byStep)));
        }
        return List.copyOf(holdings);
    }
}
