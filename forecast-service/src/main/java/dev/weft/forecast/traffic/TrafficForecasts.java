package dev.weft.forecast.traffic;

import static dev.weft.forecasting.traffic.TrafficForecaster.STEP;
import static dev.weft.forecasting.traffic.TrafficForecaster.STEPS_PER_DAY;

import dev.weft.contracts.bus.DemandForecast;
import dev.weft.contracts.bus.Message;
import dev.weft.contracts.bus.ServiceDefined;
import dev.weft.contracts.bus.ServiceDeleted;
import dev.weft.contracts.json.Json;
import dev.weft.contracts.services.Load;
import dev.weft.contracts.services.TrafficForecast;
import dev.weft.contracts.services.TrafficRow;
import dev.weft.contracts.services.TrafficScore;
import dev.weft.forecasting.traffic.Backtest;
import dev.weft.platform.inbox.Handler;
import dev.weft.platform.inbox.Lease;
import dev.weft.platform.outbox.Outbox;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.NavigableMap;
import java.util.function.Predicate;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Service;

/**
 * Stores the services and their traffic forecasts. Each forecast is recomputed from all stored rows, so a restart, a
 * late count and an upload need no special handling.
 */
@Service
public class TrafficForecasts {
    /** An idle gateway reports every 30 s, so all counts of a row have arrived this long after its end. */
    private static final Duration REPORTING_DELAY = Duration.ofSeconds(45);

    private record TrackedService(String name, String pool, Load load, ZoneId zone) {}

    private final JdbcTemplate jdbc;
    private final TrafficStore rows;
    private final Outbox outbox;

    TrafficForecasts(JdbcTemplate jdbc, TrafficStore rows, Outbox outbox) {
        this.jdbc = jdbc;
        this.rows = rows;
        this.outbox = outbox;
    }

    /**
     * The handler of one partition. It passes the messages that {@code isForJobs} accepts on to {@code jobHandler},
     * within the same transaction.
     */
    public Handler handler(Lease lease, Predicate<Message> isForJobs, Handler jobHandler) {
        return new TrafficHandler(lease, this, rows, isForJobs, jobHandler);
    }

    public List<TrafficForecast> latest() {
        return jdbc.query(
                "select forecast from service where forecast is not null order by name",
                (row, index) -> Json.read(row.getString(1), TrafficForecast.class));
    }

    /** The start of the first row that may still receive counts. */
    static Instant completeUntil(Instant now) {
        return TrafficRow.start(now.minus(REPORTING_DELAY));
    }

    List<String> servicesOf(int partition) {
        return jdbc.queryForList(
                "select name from service where partition = ? and not deleted", String.class, partition);
    }

    void define(ServiceDefined service, int partition) {
        jdbc.update(
                """
                insert into service as s values (?, ?, false, ?, ?, ?, ?) on conflict (name) do update set
                    revision = excluded.revision, deleted = false, pool = excluded.pool,
                    partition = excluded.partition, load = excluded.load, time_zone = excluded.time_zone
                where s.revision < excluded.revision
                """,
                service.service(),
                service.revision(),
                service.pool(),
                partition,
                service.spec().load().name(),
                service.spec().timeZone().getId());
    }

    void delete(ServiceDeleted service, int partition) {
        int changed = jdbc.update("""
                insert into service as s values (?, ?, true, ?, ?) on conflict (name) do update set
                    revision = excluded.revision, deleted = true, forecast = null
                where s.revision < excluded.revision
                """, service.service(), service.revision(), service.pool(), partition);
        if (changed > 0) {
            rows.deleteBeforeRevision(service.service(), service.revision());
        }
    }

    /**
     * An upload and the pool's counts may be on different partitions. The row lock serializes their renewals, so that
     * the later forecast includes the rows of both.
     */
    void renew(String service) {
        rows.expire(service, Instant.now());
        jdbc.query(
                        "select pool, load, time_zone from service where name = ? and not deleted for update",
                        (row, index) -> new TrackedService(
                                service, row.getString(1), Load.valueOf(row.getString(2)), ZoneId.of(row.getString(3))),
                        service)
                .forEach(subject -> renew(subject, Instant.now()));
    }

    private void renew(TrackedService service, Instant now) {
        Instant from = completeUntil(now);
        NavigableMap<Instant, Double> history = rows.before(from, service.name(), service.load());
        var backtest = new Backtest(history, service.zone());
        var forecast = new TrafficForecast(
                service.name(),
                service.pool(),
                service.load(),
                now,
                from,
                STEP,
                curve(backtest, from, 0.5),
                curve(backtest, from, 0.95),
                history.tailMap(from.minus(Duration.ofDays(1))).entrySet().stream()
                        .map(row -> new TrafficForecast.Actual(row.getKey(), load(row.getValue())))
                        .toList(),
                backtest.scores().stream()
                        .map(score -> TrafficScore.of(
                                score.horizon(),
                                score.rows(),
                                score.error(),
                                score.sameAsNowError(),
                                score.sameAsYesterdayError(),
                                score.coverage()))
                        .toList());
        jdbc.update("update service set forecast = ? where name = ?", Json.write(forecast), service.name());
        if (!forecast.p50().isEmpty()) {
            outbox.add(List.of(new DemandForecast(
                    service.pool(),
                    service.name(),
                    now,
                    service.load(),
                    from,
                    STEP,
                    forecast.p50(),
                    forecast.p95(),
                    backtest.forecaster().hasSeenADay())));
        }
    }

    private static List<Double> curve(Backtest backtest, Instant from, double level) {
        return backtest.forecaster().curve(from, STEPS_PER_DAY, level).stream()
                .map(TrafficForecasts::load)
                .toList();
    }

    /**
     * The load per second. It is rounded to a thousandth, so that a tiny p95 on an idle night does not keep a replica
     * running.
     */
    private static double load(double countInRow) {
        return Math.round(1000 * countInRow / (double) STEP.toSeconds()) / 1000.0;
    }
}
