package dev.weft.scheduling.reservations;

import dev.weft.scheduling.draft.Draft;
import dev.weft.scheduling.draft.Words;
import dev.weft.scheduling.pool.Block;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.Tenure;
import java.util.List;

/**
 * GPUs that are kept for an owner, and lent meanwhile: a job may have them if the owner's chance of finding too few stays
 * within its risk. At no risk, only spot jobs and enforced time limits may borrow.
 *
 * @param owner a service, a queue, a job or a host
 * @param place the GPUs themselves; empty where any will do
 * @param amounts in order of time, each until the next. A place is needed from the first.
 */
record Reservation(Verdict.Kind kind, String owner, Block place, List<Amount> amounts, Terms terms) {
    /** The risk of a reservation that a job need not heed. */
    static final double UNBOUND = 2;

    /** The risk of a place that a job may have, but takes last. */
    static final double LAST_RESORT = 1;

    /** After {@code hours}, the owner is likely to need this many, with that deviation. */
    record Amount(double hours, double gpus, double deviation) {
        Amount atLeast(Amount other) {
            return new Amount(hours, Math.max(gpus, other.gpus), Math.max(deviation, other.deviation));
        }
    }

    interface Terms {
        /** The risk that the owner accepts from this job at this width. */
        double risk(Job job, int width);
    }

    static Reservation ofPlace(Verdict.Kind kind, String owner, Block place, double hours, Terms terms) {
        return new Reservation(kind, owner, place, List.of(new Amount(hours, place.width(), 0)), terms);
    }

    double hours() {
        return amounts.get(0).hours();
    }

    /** Whether the job may not have its place. A replica may have any, though it takes a kept one last. */
    boolean refuses(Job job, int width) {
        double risk = job.tenure() == Tenure.ON_DEMAND ? terms.risk(job, width) : UNBOUND;
        return risk < UNBOUND && job.outlasts(width, 0, hours(), risk == 0) > risk;
    }

    /** Completes "kept for …". */
    String purpose(Draft draft) {
        String hosts = Words.hosts(place, draft);
        return switch (kind) {
            case GUARANTEED -> "the guarantee of queue " + owner;
            case SERVICE_PEAK -> (place.width() == 0 ? "" : "whole replicas of ") + "service " + owner;
            case DRAINING -> "the drain of " + owner;
            case LARGE_JOB_HOSTS -> "large jobs, on " + hosts;
            default -> "%s, which has claimed %d on %s".formatted(owner, place.width(), hosts);
        };
    }
}
