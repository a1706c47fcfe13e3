package dev.weft.tables.traffic;

import dev.weft.contracts.json.WireName;
import java.util.Locale;

/** What the numbers in a traffic file's column of values mean. */
public enum TrafficValues implements WireName {
    /** The requests from a row's time until the next step. */
    COUNTS,
    PER_SECOND,
    PER_MINUTE,
    /** A running total, such as a Prometheus counter, which starts again from zero when its server restarts. */
    CUMULATIVE;

    @Override
    public String wireName() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    /** The command line accepts, and lists, what this returns. */
    @Override
    public String toString() {
        return wireName();
    }
}
