package dev.weft.scheduling.services;

import dev.weft.scheduling.pool.LogisticDistribution;
import dev.weft.scheduling.pool.Service;
import dev.weft.scheduling.pool.Times;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The autoscaler of one service. Its caller starts and stops the replicas, and counts those that are still loading as
 * present.
 */
public final class Scaler {
    /** The load is multiplied by these factors for headroom, since a new replica takes time to start. */
    private static final double SPARE_OVER_MEASURED = 1.1;

    private static final double SPARE_OVER_FORECAST = 1.2;

    /**
     * The headroom over a forecast is at most this many times the gap between its p95 and its median, so an exact
     * forecast gets none.
     */
    private static final double SPARE_IN_ERRORS = 2;

    /** A strict service reserves this many times its forecast's p95, because on-demand jobs cannot be preempted. */
    private static final double STRICT_HEADROOM = 1.5;

    /**
     * Until the forecast has seen a whole day, this many times the highest load so far is reserved. It is about the
     * ratio of a daytime peak to the night's load.
     */
    private static final double ASSUMED_PEAK_FACTOR = 3;

    /**
     * After a calm day the forecast underrates the week's peak. So its standard deviation is widened until that peak is
     * at most this many deviations away.
     */
    private static final double PEAK_IN_DEVIATIONS = 2.5;

    /** That widening applies fully from this many hours ahead, and less for nearer times. */
    private static final double PEAK_AHEAD_HOURS = 6;

    /** A replica's start time until one has been measured. After that, the latest {@link #STARTS_KEPT} starts count. */
    private static final Duration ASSUMED_START = Duration.ofMinutes(2);

    private static final int STARTS_KEPT = 5;
    /** A replica is ordered this much earlier than it takes to start, so that a spot job can save and leave. */
    private static final Duration TIME_TO_CLEAR = Duration.ofSeconds(90);
    /** A replica is kept for this many start times after it was last needed, and at least for {@link #MIN_HOLD}. */
    private static final int HOLD_IN_STARTS = 5;

    private static final Duration MIN_HOLD = Duration.ofSeconds(30);

    private final String name;
    private final SlidingMaximum needs = new SlidingMaximum();
    private final Deque<Duration> starts = new ArrayDeque<>();
    private final Deque<Instant> swaps = new ArrayDeque<>();
    private final ShortfallHistory shortfall = new ShortfallHistory();
    private ServiceSizing sizing;
    private LoadForecast curve = LoadForecast.NONE;
    private double load;

    public Scaler(String name, ServiceSizing sizing) {
        this.name = name;
        this.sizing = sizing;
    }

    public void resize(ServiceSizing changed) {
        sizing = changed;
    }

    /** Sets the total load from all sources, as a mean over at least several seconds. It holds until the next call. */
    public void measured(double latest) {
        load = latest;
    }

    public void forecast(LoadForecast latest) {
        curve = latest;
    }

    /** A replica took this long from its launch until it was ready. */
    public void started(Duration took) {
        starts.add(took);
        if (starts.size() > STARTS_KEPT) {
            starts.remove();
        }
    }

    /**
     * After a restart, treats the present replicas as needed, so that none is stopped before the load has been measured
     * for a while.
     */
    public void resume(Instant now, int replicas) {
        needs.add(now, replicas);
    }

    /** How long the latest starts took, oldest first. */
    public List<Duration> starts() {
        return List.copyOf(starts);
    }

    /** The slowest of the latest starts. */
    public Duration startTime() {
        return starts.isEmpty() ? ASSUMED_START : Collections.max(starts);
    }

    /**
     * How many replicas should be ready or starting. It rises at once, and falls only after the need has stayed lower
     * for a while.
     */
    public int wanted(Instant now) {
        int need = sizing.replicasFor(load * SPARE_OVER_MEASURED);
        // For each forecast step, count the replicas that must be ordered now: its need, less those that the swap limit
        // allows to be ordered later.
        long later = 0;
        for (int step = curve.stepAt(now); step < curve.p95().size() && later < sizing.maxReplicas(); step++) {
            Instant orderTime = curve.startOf(step).minus(startTime()).minus(TIME_TO_CLEAR);
            long periods = -Math.floorDiv(
                    Times.between(orderTime, now).toMillis(),
                    sizing.swapPeriod().toMillis());
            later = sizing.swapsPerPeriod() * Math.max(0, periods);
            double p95 = curve.p95().get(step);
            double spared = Math.min(
                    p95 * SPARE_OVER_FORECAST,
                    p95 + SPARE_IN_ERRORS * (p95 - curve.p50().get(step)));
            need = (int) Math.max(need, sizing.replicasFor(spared) - later);
        }
        needs.add(now, need);
        Duration hold = Collections.max(List.of(MIN_HOLD, startTime().multipliedBy(HOLD_IN_STARTS)));
        return (int) Math.min(sizing.maxReplicas(), needs.since(now.minus(hold)));
    }

    /**
     * Charges the time since the last call to the shortfall budget. {@code placed} replicas had GPUs, and
     * {@code waiting} had none.
     */
    public void served(Instant now, int placed, int waiting) {
        double demand = Math.min(sizing.maxReplicas(), load / sizing.loadPerReplica());
        shortfall.add(now, demand, Math.max(0, Math.min(waiting, demand - placed)));
    }

    public ShortfallHistory shortfall() {
        return shortfall;
    }

    /** Whether the swap limit lets one more replica be ordered or stopped now. If so, that swap is counted. */
    public boolean swap(Instant now) {
        while (!swaps.isEmpty() && !swaps.element().plus(sizing.swapPeriod()).isAfter(now)) {
            swaps.remove();
        }
        return swaps.size() < sizing.swapsPerPeriod() && swaps.add(now);
    }

    /**
     * Reserves exactly this many replicas, whatever the load. It is for a service that has not yet served a request.
     */
    public Service roomFor(int replicas, boolean failing) {
        return service(List.of(new Service.Need(Instant.EPOCH, replicas, 0)), 0, failing);
    }

    private Service service(List<Service.Need> needs, double risk, boolean failing) {
        return new Service(
                name,
                sizing.queue(),
                sizing.gpusPerReplica(),
                needs,
                risk,
                swapsPerHour(),
                failing,
                sizing.gpuFraction());
    }

    private double swapsPerHour() {
        return sizing.swapsPerPeriod() / Times.hours(sizing.swapPeriod());
    }

    /**
     * What the scheduler must reserve for the service. Until the forecast has seen a daily peak, that is a multiple of
     * the highest load so far.
     */
    public Service room(Instant now) {
        int first = curve.stepAt(now);
        int wanted = wanted(now);
        if (first == curve.p95().size() || !curve.seenADay()) {
            double highest = Math.max(
                    shortfall.peakUntilNow() * sizing.loadPerReplica(),
                    curve.p50().stream().reduce(0.0, Math::max));
            int margin = Math.max(0, sizing.replicasFor(ASSUMED_PEAK_FACTOR * highest) - wanted);
            return service(List.of(new Service.Need(Instant.EPOCH, wanted, margin)), 0, false);
        }
        double risk = shortfall.risk(sizing.shortfallBudget());
        double weeksPeak = shortfall.peak();
        Service.Need peak = IntStream.range(0, curve.p95().size())
                .mapToObj(step -> need(step, risk, 0, weeksPeak))
                .max(Comparator.comparingDouble(need -> need.replicas() + need.deviation()))
                .orElseThrow();
        Deque<Service.Need> needs = new ArrayDeque<>(
                List.of(new Service.Need(curve.startOf(curve.p95().size()), peak.replicas(), peak.deviation())));
        // Goes backwards in time, because under a swap limit a steep rise must begin in earlier steps.
        for (int step = curve.p95().size() - 1; step >= first; step--) {
            Service.Need next = needs.remove();
            double early =
                    step + 1 == curve.p95().size() ? 0 : next.replicas() - swapsPerHour() * Times.hours(curve.step());
            Service.Need need = need(step, risk, early, weeksPeak);
            boolean rises = next.replicas() + next.deviation() > need.replicas() + need.deviation();
            Duration lead =
                    rises ? Collections.min(List.of(startTime(), curve.step().minusSeconds(1))) : Duration.ZERO;
            needs.push(new Service.Need(next.at().minus(lead), next.replicas(), next.deviation()));
            needs.push(need);
        }
        // The first need must cover the replicas that are wanted now, whatever was forecast.
        Service.Need soon = needs.element().at().isAfter(now) ? needs.element() : needs.remove();
        double beyond = (wanted - soon.replicas()) / Service.deviations(risk);
        needs.push(new Service.Need(Instant.EPOCH, soon.replicas(), Math.max(soon.deviation(), beyond)));
        return service(List.copyOf(needs), risk, false);
    }

    /**
     * The need at one step. Its deviation comes from the forecast's own errors, and is capped so that the margin stays
     * within {@code maxReplicas}.
     */
    private Service.Need need(int step, double risk, double atLeast, double weeksPeak) {
        double p50 = curve.p50().get(step);
        double p95 = curve.p95().get(step);
        double replicas = Math.max(atLeast, sizing.replicasFor(p50));
        double deviation = sizing.replicasFor(p95 * STRICT_HEADROOM) - replicas;
        if (risk > 0) {
            double ahead = Math.min(1, Math.sqrt((step + 1) * Times.hours(curve.step()) / PEAK_AHEAD_HOURS));
            double ofForecast = (p95 - p50) / sizing.loadPerReplica() / LogisticDistribution.deviations(0.05);
            double ofPeak = ahead * (weeksPeak - replicas) / PEAK_IN_DEVIATIONS;
            deviation = Math.min(
                    Math.max(ofForecast, ofPeak),
                    (sizing.maxReplicas() - replicas) / LogisticDistribution.deviations(risk));
        }
        return new Service.Need(curve.startOf(step), replicas, Math.max(0, deviation));
    }
}
