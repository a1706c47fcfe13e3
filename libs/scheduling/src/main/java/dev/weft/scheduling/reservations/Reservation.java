package dev.weft.scheduling.reservations;

import dev.weft.scheduling.draft.Draft;
import dev.weft.scheduling.draft.ReasonText;
import dev.weft.scheduling.pool.Block;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.PreemptionClass;
import java.util.List;

/**
 * GPUs that an owner will need later. Until then a job may borrow them, as in backfill, if the chance that the owner
 * then finds too few stays within the risk that it accepts. At zero risk, only spot jobs and jobs with a short enough
 * time limit may borrow.
 *
 * @param owner the name of a service, a queue, a job or a host
 * @param block the reserved GPUs; empty if any GPUs will do
 * @param amounts in order of time, each valid until the next. A block is needed from the time of the first.
 */
record Reservation(FitResult.Kind kind, String owner, Block block, List<Amount> amounts, AcceptedRisk acceptedRisk) {
    /** The accepted risk if the reservation does not apply to a job at all. It is above any probability. */
    static final double NOT_BINDING = 2;

    /** The accepted risk if a job may always borrow the block, but should prefer other GPUs. */
    static final double LAST_RESORT = 1;

    /** In {@code hours} from now, the owner is likely to need {@code gpus}, with that standard deviation. */
    record Amount(double hours, double gpus, double deviation) {
        Amount atLeast(Amount other) {
            return new Amount(hours, Math.max(gpus, other.gpus), Math.max(deviation, other.deviation));
        }
    }

    interface AcceptedRisk {
        /** The chance of being delayed that the owner accepts from this job at this width. */
        double from(Job job, int width);
    }

    static Reservation ofBlock(
            FitResult.Kind kind, String owner, Block block, double hours, AcceptedRisk acceptedRisk) {
        return new Reservation(kind, owner, block, List.of(new Amount(hours, block.width(), 0)), acceptedRisk);
    }

    double hours() {
        return amounts.get(0).hours();
    }

    /** Whether the job may not borrow the block. Spot jobs and replicas always may. */
    boolean refuses(Job job, int width) {
        double risk = job.preemptionClass() == PreemptionClass.ON_DEMAND ? acceptedRisk.from(job, width) : NOT_BINDING;
        return risk < NOT_BINDING && job.chanceOfOutlasting(width, 0, hours(), risk == 0) > risk;
    }

    /** Completes "kept for …". */
    String purpose(Draft draft) {
        String hosts = ReasonText.hosts(block, draft);
        return switch (kind) {
            case GUARANTEED -> "the guarantee of queue " + owner;
            case SERVICE_PEAK -> (block.width() == 0 ? "" : "whole replicas of ") + "service " + owner;
            case DRAINING -> "the drain of " + owner;
            case LARGE_JOB_HOSTS -> "large jobs, on " + hosts;
            default -> "%s, which has claimed %d on %s".formatted(owner, block.width(), hosts);
        };
    }
}
