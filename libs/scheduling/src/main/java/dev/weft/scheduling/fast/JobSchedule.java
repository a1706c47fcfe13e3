package dev.weft.scheduling.fast;

import static dev.weft.scheduling.fast.BlockChooser.BestFit.BEST_FIT;

import dev.weft.scheduling.model.Plan;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntConsumer;

/**
 * A slot, or none, for each waiting job, around one {@link FixedWork}. A job only ever takes free GPUs, so a schedule
 * is always legal.
 */
final class JobSchedule {
    /** As a share of the value. A smaller gain is rounding error, and so a tie. */
    private static final double MIN_GAIN = 1e-11;

    private final FixedWork fixedWork;
    private final Candidate[] jobs;
    private final Rewards rewards;
    private final int steps;
    private final Occupancy occupancy;
    private final SlotFinder finder;
    private final Slot[] slots;
    private ServiceMasks serviceMasks;
    private int overhangRoom;
    private double value;

    /** With every job left out. */
    JobSchedule(FixedWork fixedWork) {
        this.fixedWork = fixedWork;
        jobs = fixedWork.prepared().jobs();
        rewards = fixedWork.prepared().rewards();
        steps = rewards.steps();
        occupancy = fixedWork.newOccupancy();
        finder = new SlotFinder(occupancy);
        slots = new Slot[jobs.length];
        Arrays.fill(slots, Slot.NONE);
        serviceMasks = fixedWork.serviceMasks();
        overhangRoom = fixedWork.supply().at(steps);
    }

    static boolean beats(double value, double other) {
        return value > other + MIN_GAIN * Math.abs(other);
    }

    boolean beats(JobSchedule other) {
        return beats(objective(), other.objective());
    }

    /** What the new jobs earn. */
    double value() {
        return value;
    }

    double objective() {
        return fixedWork.baseObjective() + value;
    }

    FixedWork fixedWork() {
        return fixedWork;
    }

    Slot slotOf(int job) {
        return slots[job];
    }

    /** Copies another schedule, which must have the same fixed work. */
    void setTo(JobSchedule other) {
        occupancy.setTo(other.occupancy);
        finder.clearCache();
        System.arraycopy(other.slots, 0, slots, 0, slots.length);
        serviceMasks = other.serviceMasks;
        overhangRoom = other.overhangRoom;
        value = other.value;
    }

    /** The slot must be free, and the job must not be placed yet. */
    void put(int job, Slot slot) {
        slots[job] = slot;
        occupancy.take(slot.block(), slot.start(), slot.end());
        overhangRoom -= overhangOf(slot);
        value += slot.reward();
    }

    void remove(int job) {
        Slot slot = slots[job];
        slots[job] = Slot.NONE;
        occupancy.release(slot.block(), slot.start(), slot.end());
        finder.clearCache();
        overhangRoom += overhangOf(slot);
        value -= slot.reward();
    }

    ServiceMasks serviceMasks() {
        return serviceMasks;
    }

    /** Frees the services' GPUs, until {@link #placeServices} is called. */
    void removeServices() {
        serviceMasks.toggleIn(occupancy);
    }

    void placeServices(ServiceMasks next) {
        serviceMasks = next;
        serviceMasks.toggleIn(occupancy);
    }

    /** Only for a pool of one host group. */
    long freeAt(int step) {
        return occupancy.freeAt(0, step);
    }

    /** Only for a pool of one host group. */
    long freeThroughout(int start, int end) {
        return occupancy.freeThroughout(0, start, end);
    }

    /**
     * Those of {@code gpus} that are held, at a step, by the job on them that earns least. Only for a pool of one host
     * group.
     */
    long ofCheapestJob(long gpus, int step) {
        Slot cheapest = Slot.NONE;
        for (Slot slot : slots) {
            if (slot.holds(gpus, step) && (cheapest.isEmpty() || slot.reward() < cheapest.reward())) {
                cheapest = slot;
            }
        }
        return gpus & cheapest.block().gpus();
    }

    /**
     * Passes each job that is on {@code gpus} at a step to {@code evict}, which must remove it. Only for a pool of one
     * host group.
     */
    void evictFrom(long gpus, int step, IntConsumer evict) {
        for (int job = 0; (gpus & ~freeAt(step)) != 0; job++) {
            if (slots[job].holds(gpus, step)) {
                evict.accept(job);
            }
        }
    }

    /** The GPUs that the slot holds past the horizon. */
    int overhangOf(Slot slot) {
        return slot.end() > steps ? slot.width() : 0;
    }

    int overhangRoom() {
        return overhangRoom;
    }

    /** The shape's first free slot from {@code earliest}, or none. */
    Slot firstSlot(Shape shape, int earliest, BlockChooser chooser) {
        int start = firstStart(shape, earliest);
        return start == SlotFinder.NEVER ? Slot.NONE : slotAt(shape, start, chooser);
    }

    /**
     * Compares the first free slot of each of the job's shapes, by its reward less {@code priceWeight} times its price.
     * On a tie the narrower shape wins, which leaves more GPUs for other jobs.
     */
    Slot bestSlot(int job, StepPrices prices, double priceWeight, BlockChooser chooser) {
        Candidate candidate = jobs[job];
        Shape bestShape = null;
        int bestStart = 0;
        double best = Double.NEGATIVE_INFINITY;
        for (Shape shape : candidate.shapes()) {
            if (bestShape != null && beats(best, rewards.of(shape, candidate.earliest()))) {
                break;
            }
            int start = firstStart(shape, candidate.earliest());
            if (start != SlotFinder.NEVER) {
                double worth = rewards.of(shape, start) - priceWeight * prices.of(shape, start);
                if (!beats(best, worth)) {
                    best = worth;
                    bestShape = shape;
                    bestStart = start;
                }
            }
        }
        return bestShape == null ? Slot.NONE : slotAt(bestShape, bestStart, chooser);
    }

    private int firstStart(Shape shape, int earliest) {
        return finder.firstStart(shape, earliest, shape.width() <= overhangRoom ? steps - 1 : steps - shape.length());
    }

    private Slot slotAt(Shape shape, int start, BlockChooser chooser) {
        GroupBlock block = finder.blockAt(shape, start, chooser);
        return new Slot(start, start + shape.length(), shape.width(), rewards.of(shape, start), block);
    }

    /**
     * Whether its gain over {@code other} is more than one standard error plus the cost of any longer waits.
     *
     * @param relativeErrors for each job, the standard error of a change in its value, as a share of that change
     * @param waitPrice the cost of waiting one step, for each point of the job's priority
     */
    boolean clearlyBeats(JobSchedule other, double[] relativeErrors, double waitPrice) {
        double waits = 0;
        double variance = 0;
        for (int job = 0; job < jobs.length; job++) {
            waits += jobs[job].job().priority()
                    * (Math.min(steps, slots[job].start()) - Math.min(steps, other.slots[job].start()));
            variance += Math.pow(relativeErrors[job] * (slots[job].reward() - other.slots[job].reward()), 2);
        }
        return beats(value - waitPrice * waits - Math.sqrt(variance), other.value);
    }

    /** Moves each job to a better free slot until none has one, so that no job waits beside GPUs that it could use. */
    void fillGaps() {
        StepPrices none = StepPrices.none(rewards);
        for (boolean gained = true; gained; ) {
            gained = false;
            for (int job = 0; job < jobs.length; job++) {
                Slot before = slots[job];
                if (beats(jobs[job].idealReward(), before.reward())) {
                    remove(job);
                    Slot after = bestSlot(job, none, 0, BEST_FIT);
                    boolean gains = beats(after.reward(), before.reward());
                    put(job, gains ? after : before);
                    gained |= gains;
                }
            }
        }
    }

    Plan plan() {
        Slot[] ordered = InterchangeableJobs.inOrder(jobs, slots);
        List<Plan.Placement> placements = new ArrayList<>();
        for (int job = 0; job < ordered.length; job++) {
            Slot slot = ordered[job];
            if (!slot.isEmpty()) {
                placements.add(new Plan.Placement(
                        jobs[job].job().id(), slot.start(), occupancy.groups().gpusOf(slot)));
            }
        }
        return fixedWork.planWith(placements, serviceMasks);
    }
}
