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
 * The services and their forecasts. Each forecast is learned afresh from the stored rows, so a restart, a late count and
 * an upload need no handling of their own.
 */
@Service
public class TrafficForecasts {
    /** An idle gateway reports every 30 s, so a row is whole this long after its end. */
    private static final Duration SETTLING = Duration.ofSeconds(45);

    private record Subject(String name, String pool, Load load, ZoneId zone) {}

    private final JdbcTemplate jdbc;
    private final TrafficRows rows;
    private final Outbox outbox;

    TrafficForecasts(JdbcTemplate jdbc, TrafficRows rows, Outbox outbox) {
        this.jdbc = jdbc;
        this.rows = rows;
        this.outbox = outbox;
    }

    /** Handles a partition. A batch is one transaction, in which {@code others} gets the messages that it asks for. */
    public Handler handler(Lease lease, Predicate<Message> isOthers, Handler others) {
        return new TrafficHandler(lease, this, rows, isOthers, others);
    }

    public List<TrafficForecast> latest() {
        return jdbc.query(
                "select forecast from service where forecast is not null order by name",
                (row, index) -> Json.read(row.getString(1), TrafficForecast.class));
    }

    /** The rows before this are whole. */
    static Instant settled(Instant now) {
        return TrafficRow.start(now.minus(SETTLING));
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
            rows.forget(service.service(), service.revision());
        }
    }

    /** The lock puts an upload's partition and the pool's in turn, so that the later forecast has the rows of both. */
    void renew(String service) {
        rows.expire(service, Instant.now());
        jdbc.query(
                        "select pool, load, time_zone from service where name = ? and not deleted for update",
                        (row, index) -> new Subject(
                                service, row.getString(1), Load.valueOf(row.getString(2)), ZoneId.of(row.getString(3))),
                        service)
                .forEach(subject -> renew(subject, Instant.now()));
    }

    private void renew(Subject service, Instant now) {
        Instant from = settled(now);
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

    /** To a thousandth, so that a trace of doubt about an idle night does not hold a replica. */
    private static double load(double countInRow) {
        return Math.round(1000 * countInRow / (double) STEP.toSeconds()) / 1000.0;
    }
}
