package dev.weft.gateway.traffic;

import dev.weft.contracts.input.BadInputException;
import dev.weft.platform.web.ApiException;
import dev.weft.platform.web.QueryRules;
import dev.weft.tables.traffic.InvalidTrafficException;
import dev.weft.tables.traffic.TrafficHistory;
import dev.weft.tables.traffic.TrafficReader;
import dev.weft.tables.traffic.TrafficValues;
import jakarta.servlet.http.HttpServletRequest;
import java.time.DateTimeException;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;

/** Reads an uploaded traffic file as its query parameters say, and turns the reader's refusals into the API's. */
final class CsvHistory {
    /** Enough for 28 days at steps of 15 seconds. */
    private static final int MAX_LINES = 200_000;

    private static final int MAX_CELLS = 1_000_000;

    private CsvHistory() {}

    /** One upload is read at a time, since a file takes many times its size in memory while it is parsed. */
    static synchronized TrafficHistory read(byte[] file, HttpServletRequest request) {
        checkSize(file);
        String zone = request.getParameter("timeZone");
        String values = request.getParameter("values");
        try {
            TrafficHistory history = TrafficReader.read(
                    file, zone(zone), values == null ? null : QueryRules.choice(TrafficValues.class, "values", values));
            history.checkScaleKnown();
            // `weft traffic` always names a zone, and refuses this. Without a zone, the API ignores the start of a
            // dated file.
            if (history.dated() && zone != null && request.getParameter("start") != null) {
                throw ApiException.invalid("start", "is for a file that counts minutes, and this one has dates");
            }
            return history;
        } catch (InvalidTrafficException invalid) {
            throw new ApiException(
                    HttpStatus.BAD_REQUEST, "invalid_field", String.valueOf(invalid.getMessage()), invalid.field());
        } catch (BadInputException malformed) {
            throw new ApiException(HttpStatus.BAD_REQUEST, "malformed_csv", String.valueOf(malformed.getMessage()));
        }
    }

    /** Before the file is parsed, since each line and each cell then becomes objects many times its size. */
    private static void checkSize(byte[] file) {
        int lines = Math.max(count(file, "\n"), count(file, "\r"));
        if (lines > MAX_LINES || lines + count(file, ",;|\t") > MAX_CELLS) {
            throw new ApiException(
                    HttpStatus.BAD_REQUEST,
                    "malformed_csv",
                    "there are more than " + MAX_LINES + " lines or " + MAX_CELLS + " cells");
        }
    }

    private static int count(byte[] file, String characters) {
        return (int) IntStream.range(0, file.length)
                .filter(at -> characters.indexOf(file[at]) >= 0)
                .count();
    }

    private static ZoneId zone(@Nullable String name) {
        try {
            return name == null ? ZoneOffset.UTC : ZoneId.of(name);
        } catch (DateTimeException unknown) {
            throw ApiException.invalid("timeZone", "must be a name such as Europe/Oslo or an offset such as +02:00");
        }
    }
}
