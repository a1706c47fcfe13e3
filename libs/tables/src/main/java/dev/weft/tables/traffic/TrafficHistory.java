package dev.weft.tables.traffic;

import dev.weft.contracts.services.TrafficRow;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * What a traffic file holds, in the forecaster's rows of 10 minutes.
 *
 * @param rows at least one, in order of time
 * @param dated whether the file gave dates; if not, its minute 0 is the epoch
 * @param scaleKnown false if the file's values could be counts or rates. The rows are then right only up to a constant
 *     factor, which is enough to score a forecast or to replay a service at a given peak
 */
public record TrafficHistory(List<TrafficRow> rows, boolean dated, boolean scaleKnown) {
    /** For a use that needs the true number of requests. */
    public void checkScaleKnown() {
        if (!scaleKnown) {
            throw new InvalidTrafficException(
                    "values",
                    "the values could be counts or rates; say which with --values (?values= in the API):"
                            + " counts, per-second, per-minute or cumulative");
        }
    }

    /** The minute as the file wrote it, or for a dated file the minutes since its first row. */
    public long minute(Instant time) {
        return Duration.between(dated ? rows.get(0).time() : Instant.EPOCH, time)
                .toMinutes();
    }

    /** The requests in each 10 minutes from the first row to the last. A missing row is zero, as a gap in logging is. */
    public List<Long> requestsByStep() {
        Instant first = TrafficRow.start(rows.get(0).time());
        List<Long> requests = new ArrayList<>();
        for (TrafficRow row : rows) {
            long step = Duration.between(first, row.time()).dividedBy(TrafficRow.LENGTH);
            requests.addAll(Collections.nCopies((int) step - requests.size(), 0L));
            requests.add(Math.round(row.requests()));
        }
        return requests;
    }
}
