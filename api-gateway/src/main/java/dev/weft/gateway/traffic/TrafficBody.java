package dev.weft.gateway.traffic;

import dev.weft.contracts.bus.TrafficCounted;
import dev.weft.contracts.json.Durations;
import dev.weft.contracts.services.Load;
import dev.weft.contracts.services.ServiceView;
import dev.weft.contracts.services.TrafficRow;
import dev.weft.platform.web.ApiException;
import dev.weft.platform.web.Bodies;
import dev.weft.tables.traffic.TrafficHistory;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Checks the body of {@code POST /v1/services/{name}/traffic}. */
final class TrafficBody {
    private static final double MAX_NUMBER = 1e12;
    private static final double MAX_MINUTE = 1e8;
    private static final Duration MIN_SPAN = Duration.ofSeconds(1);
    private static final Duration MAX_DELAY = Duration.ofHours(1);

    /** How far a load balancer's clock may be ahead. */
    private static final Duration CLOCK_SLACK = Duration.ofMinutes(1);

    private final ObjectNode body;
    private final Load load;
    private final Instant now;

    TrafficBody(ObjectNode body, Load load, Instant now) {
        this.body = body;
        this.load = load;
        this.now = now;
    }

    TrafficCounted current(String pool, String service) {
        Bodies.allowOnly(body, "requests", "concurrency", "span", "from", "source", "history");
        Duration span = body.path("span")
                .stringValueOpt()
                .flatMap(Durations::parse)
                .filter(length -> length.compareTo(MIN_SPAN) >= 0 && length.compareTo(TrafficRow.LENGTH) <= 0)
                .orElseThrow(() -> ApiException.invalid("span", "must be a duration from 1s to 10m, such as \"30s\""));
        Instant from = body.hasNonNull("from") ? time(body, "", "from") : now.minus(span);
        if (from.isAfter(now.plus(CLOCK_SLACK).minus(span))
                || from.isBefore(now.minus(span).minus(MAX_DELAY))) {
            throw ApiException.invalid("from", "must begin a span that ended in the last hour; older is history");
        }
        String source = body.hasNonNull("source") ? body.get("source").stringValue("") : "default";
        if (!ServiceView.NAME.matcher(source).matches()) {
            throw ApiException.invalid("source", "must be a name of at most 63 letters, digits and . _ -");
        }
        Double concurrency = concurrency(body, "");
        return new TrafficCounted(
                pool,
                service,
                "balancer-" + source,
                from,
                span,
                Math.round(number(body, "", "requests", MAX_NUMBER)),
                concurrency == null ? 0 : concurrency,
                null,
                Map.of());
    }

    /** Rows that count minutes begin at {@code start}; without one, the last of them has just ended. */
    List<TrafficRow> history() {
        Bodies.allowOnly(body, "history", "start");
        JsonNode given = body.path("history");
        if (!given.isArray() || given.isEmpty() || !given.valueStream().allMatch(JsonNode::isObject)) {
            throw ApiException.invalid("history", "must be a list of rows, each with time (or minute) and requests");
        }
        Instant start = minuteZero(given.valueStream()
                .mapToDouble(row -> Math.min(MAX_MINUTE, row.path("minute").doubleValue(0)))
                .reduce(0, Math::max));
        Map<Instant, TrafficRow> rows = new TreeMap<>();
        for (int index = 0; index < given.size(); index++) {
            var row = (ObjectNode) given.get(index);
            String place = "history[" + index + "].";
            Bodies.allowOnly(row, "time", "minute", "requests", "concurrency");
            String when = row.has("minute") ? "minute" : "time";
            Instant time = TrafficRow.start(
                    row.has("minute")
                            ? start.plusSeconds(Math.round(60 * number(row, place, when, MAX_MINUTE)))
                            : time(row, place, when));
            var read = new TrafficRow(time, number(row, place, "requests", MAX_NUMBER), concurrency(row, place));
            if (rows.put(time, read) != null) {
                throw ApiException.invalid(place + when, "is in the same 10 minutes as an earlier row");
            }
        }
        if (rows.size() > 1
                && rows.keySet().stream().noneMatch(time -> rows.containsKey(time.plus(TrafficRow.LENGTH)))) {
            throw ApiException.invalid("history", "must have rows that are 10 minutes apart, and no two of these are");
        }
        return List.copyOf(rows.values());
    }

    /** The rows of an uploaded file, which are put on the calendar as those of {@link #history()} are. */
    List<TrafficRow> history(TrafficHistory file) {
        List<TrafficRow> read = file.rows();
        Instant minuteZero = minuteZero(read.get(read.size() - 1).time().getEpochSecond() / 60.0);
        long shift = file.dated() ? 0 : minuteZero.getEpochSecond();
        Map<Instant, TrafficRow> rows = new TreeMap<>();
        for (TrafficRow row : read) {
            Instant time = TrafficRow.start(row.time().plusSeconds(shift));
            if (row.concurrency() == null && time.isAfter(now.minus(TrafficRow.RETENTION))) {
                checkConcurrencyIsOptional("history[" + rows.size() + "].");
            }
            if (rows.put(time, new TrafficRow(time, row.requests(), row.concurrency())) != null) {
                throw ApiException.invalid(
                        "history[" + rows.size() + "].minute", "is in the same 10 minutes as an earlier row");
            }
        }
        return List.copyOf(rows.values());
    }

    private Instant minuteZero(double lastMinute) {
        return body.hasNonNull("start")
                ? time(body, "", "start")
                : TrafficRow.start(now).minus(TrafficRow.LENGTH).minusSeconds(Math.round(60 * lastMinute));
    }

    private @Nullable Double concurrency(JsonNode owner, String place) {
        if (owner.hasNonNull("concurrency")) {
            return number(owner, place, "concurrency", MAX_NUMBER);
        }
        checkConcurrencyIsOptional(place);
        return null;
    }

    private void checkConcurrencyIsOptional(String place) {
        if (load == Load.CONCURRENCY) {
            throw ApiException.invalid(
                    place + "concurrency",
                    "is needed, since the service is sized by it; to size it by requests, give it requestsPerSecondPerReplica");
        }
    }

    private static double number(JsonNode owner, String place, String field, double most) {
        double number = owner.path(field).doubleValue(-1);
        if (!(number >= 0 && number <= most)) {
            throw ApiException.invalid(place + field, "must be a number from 0 to " + (long) most);
        }
        return number;
    }

    private static Instant time(JsonNode owner, String place, String field) {
        try {
            Instant time = Instant.parse(owner.path(field).stringValue(""));
            if (time.isAfter(Instant.EPOCH) && time.getEpochSecond() < 60 * MAX_MINUTE) {
                return time;
            }
        } catch (DateTimeParseException unreadable) {
            // Refused below, as one out of range is.
        }
        throw ApiException.invalid(place + field, "must be a time such as 2030-01-31T22:00:00Z");
    }
}
