package dev.weft.contracts.services;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A service's traffic in the {@link #LENGTH} from {@code time}.
 *
 * @param concurrency the mean number of open requests, if that is known
 */
public record TrafficRow(
        Instant time, double requests, @Nullable Double concurrency) {
    public static final Duration LENGTH = Duration.ofMinutes(10);

    /** Older rows are dropped: the forecaster looks no further back. */
    public static final Duration RETENTION = Duration.ofDays(28);

    /** The largest file of rows that can be uploaded: ten years of them, or one year of a row a minute. */
    public static final int MAX_FILE_MEBIBYTES = 16;

    public TrafficRow {
        requireNonNull(time, "time");
    }

    /** The start of the row that holds {@code time}. */
    public static Instant start(Instant time) {
        return Instant.ofEpochSecond(time.getEpochSecond() - Math.floorMod(time.getEpochSecond(), LENGTH.toSeconds()));
    }
}
