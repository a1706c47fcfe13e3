package dev.weft.scheduling.pool;

import java.time.Instant;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.stream.IntStream;

/** Works backwards from deadlines to the widths and the latest starts that meet them. */
final class LatestStarts {
    /** The run times at which the risk of a width is summed, as quantiles. */
    private static final double[] QUANTILES = {0.1, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99};

    /** {@code count} identical jobs, each on {@code width} GPUs. */
    record Demand(Job job, int count, int width, Instant due) {}

    private final PoolState pool;
    private final Instant now;
    private final RoomForecast room;
    private final int working;

    LatestStarts(PoolState pool, Instant now, RoomForecast room) {
        this.pool = pool;
        this.now = now;
        this.room = room;
        int gpus = 0;
        for (Host host : pool.inventory().hosts()) {
            gpus += host.working(now).width();
        }
        working = Math.max(1, gpus);
    }

    /** Whether even a start now, on as many GPUs as it can have, is all but sure to end too late. */
    boolean isLost(Job job, Instant due) {
        int[] widths = widths(job);
        return !due.isAfter(now)
                || job.chanceOfOutlasting(widths[widths.length - 1], 0, Times.hours(now, due), false)
                        > SchedulerTuning.LOST_DEADLINE_RISK;
    }

    /** The narrowest width that is about as likely to finish in time as any, counting the wait for it. */
    int width(Job job, Instant due) {
        int[] widths = widths(job);
        if (widths.length == 1) {
            return widths[0];
        }
        double[] risks =
                IntStream.of(widths).mapToDouble(width -> risk(job, width, due)).toArray();
        double enough = Arrays.stream(risks).min().orElseThrow() + SchedulerTuning.DEADLINE_ROOM_RISK;
        int index = 0;
        while (risks[index] > enough) {
            index++;
        }
        return widths[index];
    }

    /** Those that the pool and the caps can hold, or else the narrowest. */
    private int[] widths(Job job) {
        if (job.gpus().min() == job.gpus().max()) {
            return new int[] {job.gpus().min()};
        }
        int[] all = job.gpus().widths();
        int[] widths = IntStream.of(all)
                .filter(width ->
                        width <= mostGpus(job) && pool.inventory().sizes().canHold(width))
                .toArray();
        return widths.length == 0 ? new int[] {all[0]} : widths;
    }

    private int mostGpus(Job job) {
        Queue queue = pool.queue(job.queue());
        return Math.min(working, Math.min(queue.maxGpus(), queue.maxGpusPerUser()));
    }

    private double risk(Job job, int width, Instant due) {
        double risk = 0;
        double below = 0;
        for (double quantile : QUANTILES) {
            Instant startBy = due.minus(Times.ofHours(job.hoursLeft(width, 0, quantile)));
            risk += (quantile - below) * room.chanceOfNoRoom(new DeadlineBooking(job, width, width, 0, startBy, due));
            below = quantile;
        }
        return risk;
    }

    /**
     * A booking for each demand, in the same order. A job is planned on its time limit, or else on this quantile of its
     * estimate. From the last deadline back, each leaves the pool time for the work that is due after it.
     */
    List<DeadlineBooking> book(List<Demand> demands, double quantile) {
        var bookings = new DeadlineBooking[demands.size()];
        double poolIsNeededIn = Double.POSITIVE_INFINITY;
        for (int index : indicesBy(
                demands.size(),
                Comparator.<Integer, Instant>comparing(any -> demands.get(any).due())
                        .reversed())) {
            Demand demand = demands.get(index);
            Job job = demand.job();
            double hours =
                    job.timeLimit() != null ? Times.hours(job.timeLimit()) : job.hoursLeft(demand.width(), 0, quantile);
            double left = Times.hours(now, demand.due());
            int sideBySide = sideBySide(demand, hours, left);
            double start = left - hours * Math.ceil((double) demand.count() / sideBySide);
            // A job that is short of time anyway cannot use more than is left.
            double gpuHours = Math.min(left, hours)
                    * demand.count()
                    * demand.width()
                    * job.needs().gpuFraction();
            poolIsNeededIn = Math.min(poolIsNeededIn, left) - gpuHours / working;
            double waited = Times.hours(job.past().queuedAt(), now);
            double planned = (waited + Math.min(start, poolIsNeededIn)) * SchedulerTuning.USABLE_SLACK_SHARE
                    - waited
                    - SchedulerTuning.START_MARGIN_HOURS;
            bookings[index] = new DeadlineBooking(
                    job,
                    demand.width(),
                    (int) Math.ceil(sideBySide * demand.width() * job.needs().gpuFraction()),
                    0,
                    planned > 0 ? now.plus(Times.ofHours(planned)) : now,
                    demand.due());
        }
        return withGpusAhead(bookings);
    }

    /** As many as get through the jobs in half of the time that is left, which leaves the other half to yield in. */
    private int sideBySide(Demand demand, double hours, double left) {
        double rounds = Math.max(1, Math.floor(left / 2 / hours));
        int most = mostGpus(demand.job())
                / demand.width()
                * Needs.perGpu(demand.job().needs().gpuFraction());
        return (int) Math.max(1, Math.min(most, Math.ceil(demand.count() / rounds)));
    }

    private static List<DeadlineBooking> withGpusAhead(DeadlineBooking[] bookings) {
        var running = new PriorityQueue<>(Comparator.comparing(DeadlineBooking::due));
        int gpus = 0;
        for (int index : indicesBy(bookings.length, Comparator.comparing(any -> bookings[any].startBy()))) {
            DeadlineBooking next = bookings[index];
            while (!running.isEmpty() && !running.element().due().isAfter(next.startBy())) {
                gpus -= running.remove().gpus();
            }
            bookings[index] =
                    new DeadlineBooking(next.job(), next.width(), next.gpus(), gpus, next.startBy(), next.due());
            running.add(next);
            gpus += next.gpus();
        }
        return List.of(bookings);
    }

    private static List<Integer> indicesBy(int count, Comparator<Integer> order) {
        return IntStream.range(0, count).boxed().sorted(order).toList();
    }
}
