package dev.weft.scheduling.fast;

import static dev.weft.scheduling.fast.Packing.Tidy.TIDY;

import dev.weft.scheduling.model.Plan;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntConsumer;

/** A slot or none for each job, on one ground. A job only ever takes free GPUs, so a schedule is always legal. */
final class Schedule {
    /** As a share of the value. A smaller gain is rounding error, and so a tie. */
    private static final double MIN_GAIN = 1e-11;

    private final Ground ground;
    private final Candidate[] jobs;
    private final Rewards rewards;
    private final int steps;
    private final Occupancy occupancy;
    private final Finder finder;
    private final Slot[] slots;
    private Tenancy tenancy;
    private int overhangRoom;
    private double value;

    /** With every job left out. */
    Schedule(Ground ground) {
        this.ground = ground;
        jobs = ground.setting().jobs();
        rewards = ground.setting().rewards();
        steps = rewards.steps();
        occupancy = ground.newOccupancy();
        finder = new Finder(occupancy);
        slots = new Slot[jobs.length];
        Arrays.fill(slots, Slot.NONE);
        tenancy = ground.tenancy();
        overhangRoom = ground.supply().at(steps);
    }

    static boolean beats(double value, double other) {
        return value > other + MIN_GAIN * Math.abs(other);
    }

    boolean beats(Schedule other) {
        return beats(objective(), other.objective());
    }

    /** What the new jobs earn. */
    double value() {
        return value;
    }

    double objective() {
        return ground.offset() + value;
    }

    Ground ground() {
        return ground;
    }

    Slot slotOf(int job) {
        return slots[job];
    }

    /** Becomes the same as another schedule on the same ground. */
    void setTo(Schedule other) {
        occupancy.setTo(other.occupancy);
        finder.forget();
        System.arraycopy(other.slots, 0, slots, 0, slots.length);
        tenancy = other.tenancy;
        overhangRoom = other.overhangRoom;
        value = other.value;
    }

    /** The slot must be free, and the job have none. */
    void put(int job, Slot slot) {
        slots[job] = slot;
        occupancy.take(slot.block(), slot.start(), slot.end());
        overhangRoom -= overhangOf(slot);
        value += slot.reward();
    }

    void lift(int job) {
        Slot slot = slots[job];
        slots[job] = Slot.NONE;
        occupancy.release(slot.block(), slot.start(), slot.end());
        finder.forget();
        overhangRoom += overhangOf(slot);
        value -= slot.reward();
    }

    Tenancy tenancy() {
        return tenancy;
    }

    /** Takes the services off the pool, until {@link #settle}. */
    void vacate() {
        tenancy.flipOn(occupancy);
    }

    void settle(Tenancy next) {
        tenancy = next;
        tenancy.flipOn(occupancy);
    }

    /** On a pool of one rack. */
    long freeAt(int step) {
        return occupancy.freeAt(0, step);
    }

    /** On a pool of one rack. */
    long freeThroughout(int start, int end) {
        return occupancy.freeThroughout(0, start, end);
    }

    /** On a pool of one rack: those of {@code gpus} that are held at a step by the job that earns least. */
    long ofCheapestJob(long gpus, int step) {
        Slot cheapest = Slot.NONE;
        for (Slot slot : slots) {
            if (slot.holds(gpus, step) && (cheapest.isEmpty() || slot.reward() < cheapest.reward())) {
                cheapest = slot;
            }
        }
        return gpus & cheapest.block().gpus();
    }

    /** On a pool of one rack, passes each job that is on {@code gpus} at a step to {@code evict}, which lifts it. */
    void evictFrom(long gpus, int step, IntConsumer evict) {
        for (int job = 0; (gpus & ~freeAt(step)) != 0; job++) {
            if (slots[job].holds(gpus, step)) {
                evict.accept(job);
            }
        }
    }

    int overhangOf(Slot slot) {
        return slot.end() > steps ? slot.width() : 0;
    }

    int overhangRoom() {
        return overhangRoom;
    }

    /** The shape's first free slot from {@code earliest}, or none. */
    Slot firstSlot(Shape shape, int earliest, Packing packing) {
        int start = firstStart(shape, earliest);
        return start == Finder.NEVER ? Slot.NONE : slotAt(shape, start, packing);
    }

    /**
     * Of each shape's first free slot, the one that earns the job most after {@code thrift} times its price. On a tie
     * the narrower one wins, and leaves more for others.
     */
    Slot bestSlot(int job, Prices prices, double thrift, Packing packing) {
        Candidate candidate = jobs[job];
        Shape bestShape = null;
        int bestStart = 0;
        double best = Double.NEGATIVE_INFINITY;
        for (Shape shape : candidate.shapes()) {
            if (bestShape != null && beats(best, rewards.of(shape, candidate.earliest()))) {
                break;
            }
            int start = firstStart(shape, candidate.earliest());
            if (start != Finder.NEVER) {
                double worth = rewards.of(shape, start) - thrift * prices.of(shape, start);
                if (!beats(best, worth)) {
                    best = worth;
                    bestShape = shape;
                    bestStart = start;
                }
            }
        }
        return bestShape == null ? Slot.NONE : slotAt(bestShape, bestStart, packing);
    }

    private int firstStart(Shape shape, int earliest) {
        return finder.firstStart(shape, earliest, shape.width() <= overhangRoom ? steps - 1 : steps - shape.length());
    }

    private Slot slotAt(Shape shape, int start, Packing packing) {
        Block block = finder.blockAt(shape, start, packing);
        return new Slot(start, start + shape.length(), shape.width(), rewards.of(shape, start), block);
    }

    /**
     * Whether it beats another schedule by more than the jobs' errors could explain, and than its longer waits cost.
     *
     * @param doubts by job: the share of a change in its value that may be error
     * @param waitPrice the cost of a step's wait, for each point of the job's priority
     */
    boolean clearlyBeats(Schedule other, double[] doubts, double waitPrice) {
        double waits = 0;
        double variance = 0;
        for (int job = 0; job < jobs.length; job++) {
            waits += jobs[job].job().priority()
                    * (Math.min(steps, slots[job].start()) - Math.min(steps, other.slots[job].start()));
            variance += Math.pow(doubts[job] * (slots[job].reward() - other.slots[job].reward()), 2);
        }
        return beats(value - waitPrice * waits - Math.sqrt(variance), other.value);
    }

    /** Moves each job to a better slot while there is one, so that none waits beside GPUs that it could use. */
    void closeUp() {
        Prices none = Prices.none(rewards);
        for (boolean gained = true; gained; ) {
            gained = false;
            for (int job = 0; job < jobs.length; job++) {
                Slot before = slots[job];
                if (beats(jobs[job].idealReward(), before.reward())) {
                    lift(job);
                    Slot after = bestSlot(job, none, 0, TIDY);
                    boolean gains = beats(after.reward(), before.reward());
                    put(job, gains ? after : before);
                    gained |= gains;
                }
            }
        }
    }

    Plan plan() {
        Slot[] settled = Twins.inOrder(jobs, slots);
        List<Plan.Placement> placements = new ArrayList<>();
        for (int job = 0; job < settled.length; job++) {
            Slot slot = settled[job];
            if (!slot.isEmpty()) {
                placements.add(new Plan.Placement(
                        jobs[job].job().id(), slot.start(), occupancy.racks().gpusOf(slot)));
            }
        }
        return ground.planWith(placements, tenancy);
    }
}
