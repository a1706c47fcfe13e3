package dev.weft.scheduling.fast;

import dev.weft.scheduling.model.ServiceDemand;
import java.util.List;
import java.util.function.IntConsumer;

/**
 * Moves the services out of a job's way, on a pool of one host group. Each keeps its size at every step, and so stays
 * within its swap limit: only the choice of GPUs changes. A growing service takes the GPU that jobs leave free longest,
 * and a shrinking one releases the GPU that jobs need first.
 */
final class ServiceShift {
    private final int steps;
    private final long[] inherited;
    /** For each step, the GPUs that no hold or running job needs from then on. */
    private final long[] open;

    // The state of the current call of makeRoom.
    private JobSchedule schedule;
    private Slot slot = Slot.NONE;
    private ServiceMasks before;
    private final long[] held;

    /**
     * @param empty a schedule with no waiting job placed and the services removed
     */
    ServiceShift(JobSchedule empty) {
        List<ServiceDemand> services = empty.fixedWork().prepared().problem().services();
        steps = empty.fixedWork().prepared().steps();
        inherited = new long[services.size()];
        for (int service = 0; service < inherited.length; service++) {
            inherited[service] = GpuMasks.of(services.get(service).running());
        }
        open = new long[steps];
        long gpus = -1L;
        for (int step = steps - 1; step >= 0; step--) {
            gpus &= empty.freeAt(step);
            open[step] = gpus;
        }
        schedule = empty;
        before = empty.serviceMasks();
        held = new long[inherited.length];
    }

    /**
     * Moves the services out of {@code slot}, which no job may be in. A job in a service's way is passed to
     * {@code evict}, which must remove it. Returns false if the services cannot leave in time, and the schedule must
     * then be discarded.
     */
    boolean makeRoom(JobSchedule schedule, Slot slot, IntConsumer evict) {
        this.schedule = schedule;
        this.slot = slot;
        before = schedule.serviceMasks();
        ServiceMasks after = new ServiceMasks(held.length, steps);
        schedule.removeServices();
        System.arraycopy(inherited, 0, held, 0, held.length);
        for (int step = 0; step < steps; step++) {
            long all = shrink(step);
            long barred = slot.runsDuring(step, step + 1) ? slot.block().gpus() : 0;
            if ((all & barred) != 0) {
                return false;
            }
            for (int service = 0; service < held.length; service++) {
                schedule.evictFrom(held[service], step, evict);
                while (Long.bitCount(held[service]) < before.sizeAt(service, step)) {
                    long gpu = toGain(service, step, open[step] & ~all & ~barred, all);
                    if (gpu == 0) {
                        return false;
                    }
                    schedule.evictFrom(gpu, step, evict);
                    held[service] |= gpu;
                    all |= gpu;
                }
                after.give(service, step, held[service]);
            }
        }
        schedule.placeServices(after);
        return true;
    }

    /** Shrinks every service before any grows, so that a GPU can pass between them. Returns the GPUs that they keep. */
    private long shrink(int step) {
        long all = 0;
        for (int service = 0; service < held.length; service++) {
            while (Long.bitCount(held[service]) > before.sizeAt(service, step)) {
                held[service] &= ~toGiveUp(service, step);
            }
            all |= held[service];
        }
        return all;
    }

    private long toGiveUp(int service, int now) {
        long options = held[service];
        if (now <= slot.start() && inSlot(service) > before.dropsAfter(service, now, slot.start())) {
            options &= slot.block().gpus();
        }
        for (int step = now; step < steps; step++) {
            long needed = options & ~schedule.freeAt(step);
            if (needed != 0) {
                options = needed;
                break;
            }
        }
        options = GpuMasks.prefer(options, ~before.at(service, now));
        return Long.lowestOneBit(GpuMasks.prefer(options, ~GpuMasks.inner(held[service])));
    }

    /**
     * The GPU that a growing service takes, or 0 if there is none. It gets one of the slot's GPUs only if it will
     * shrink enough to release that before the slot starts.
     */
    private long toGain(int service, int now, long unheld, long all) {
        long options = unheld;
        if (now < slot.start()) {
            long inSlot = slot.block().gpus();
            options = inSlot(service) < before.dropsAfter(service, now, slot.start())
                    ? GpuMasks.prefer(options, inSlot & schedule.freeThroughout(now, slot.start()))
                    : options & ~inSlot;
        }
        options = (options & schedule.freeAt(now)) == 0
                ? schedule.ofCheapestJob(options, now)
                : freeLongest(options, now);
        options = GpuMasks.prefer(options, before.at(service, now));
        return Long.highestOneBit(GpuMasks.prefer(options, (all << 1) | (all >>> 1)));
    }

    private long freeLongest(long gpus, int now) {
        long longest = gpus;
        for (int step = now; step < steps && (longest & schedule.freeAt(step)) != 0; step++) {
            longest &= schedule.freeAt(step);
        }
        return now < slot.start() ? GpuMasks.prefer(longest, ~slot.block().gpus()) : longest;
    }

    private int inSlot(int service) {
        return Long.bitCount(held[service] & slot.block().gpus());
    }
}
