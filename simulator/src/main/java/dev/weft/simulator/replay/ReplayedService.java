package dev.weft.simulator.replay;

import dev.weft.contracts.api.Names;
import dev.weft.forecasting.traffic.TrafficForecaster;
import dev.weft.scheduling.pool.Change;
import dev.weft.scheduling.pool.PoolState;
import dev.weft.scheduling.pool.Run;
import dev.weft.scheduling.services.LoadForecast;
import dev.weft.scheduling.services.Scaler;
import dev.weft.scheduling.services.ServiceSizing;
import dev.weft.simulator.live.SimulatedReplicas;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;

/** Simulates a service for the real forecaster and scaler, which learn each row of traffic a minute after it begins. */
final class ReplayedService {
    static final String NAME = "service";

    private static final long LAG_SECONDS = 60;
    /** How often the scaler is asked. */
    private static final long TICK_SECONDS = 30;

    private final Demand demand;
    private final PoolState pool;
    private final TrafficForecaster forecaster = new TrafficForecaster(ZoneOffset.UTC);
    private final Scaler scaler;
    private final SimulatedReplicas replicas;
    private final List<ReplaySchedule.Replica> ended = new ArrayList<>();
    private long nextTick;

    ReplayedService(Demand demand, PoolState pool) {
        this.demand = demand;
        this.pool = pool;
        double perReplica = (double) demand.mostRequests() / demand.peak();
        double budget = demand.strict() ? 0 : demand.shortfallBudgetPercent() / 100;
        scaler = new Scaler(
                NAME,
                new ServiceSizing(
                        Names.DEFAULT_QUEUE, 1, 0, demand.peak(), perReplica, null, Duration.ofMinutes(1), budget));
        replicas = new SimulatedReplicas(NAME, pool);
        // The service starts at its peak and with no history, as if it had just left a static reservation.
        scaler.resume(Instant.EPOCH, demand.peak());
    }

    /** {@link Replay#NEVER} once it has ended. */
    long nextTick() {
        return nextTick > demand.end() ? Replay.NEVER : nextTick;
    }

    /** Advances the service by one tick, and returns whether that changed the pool. */
    boolean tick() {
        long second = nextTick;
        nextTick += TICK_SECONDS;
        Instant now = Instant.ofEpochSecond(second);
        if (second == demand.end()) {
            pool.apply(new Change.ServiceRemoved(NAME));
            scaleTo(0, now);
            return true;
        }
        boolean learns = second % Demand.ROW_SECONDS == LAG_SECONDS;
        if (learns) {
            learn(demand.requests().get((int) (second / Demand.ROW_SECONDS)), now);
        }
        int placed = (int) replicas.running().count();
        scaler.served(now, placed, replicas.size() - placed);
        int wanted = scaler.wanted(now);
        if (!learns && wanted == replicas.size()) {
            return false;
        }
        pool.apply(new Change.ServiceChanged(scaler.room(now)));
        scaleTo(wanted, now);
        return true;
    }

    private void learn(long requests, Instant now) {
        forecaster.observe(now, (double) requests);
        scaler.measured((double) requests);
        Instant next = TrafficForecaster.rowStart(now).plus(TrafficForecaster.STEP);
        scaler.forecast(new LoadForecast(
                next,
                TrafficForecaster.STEP,
                forecaster.curve(next, TrafficForecaster.STEPS_PER_DAY, 0.5),
                forecaster.curve(next, TrafficForecaster.STEPS_PER_DAY, 0.95),
                forecaster.hasSeenADay()));
    }

    private void scaleTo(int wanted, Instant now) {
        for (Run run : replicas.scaleTo(wanted, () -> true, now)) {
            if (run.startedAt().isBefore(now)) {
                ended.add(new ReplaySchedule.Replica(
                        run.startedAt().getEpochSecond(),
                        now.getEpochSecond(),
                        pool.inventory().sizes().numbers(run.block()).get(0)));
            }
        }
    }

    List<ReplaySchedule.Replica> replicas() {
        return ended;
    }
}
