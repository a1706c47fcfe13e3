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
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;

/** Reads an uploaded traffic file as its query parameters say, and turns the reader's refusals into the API's. */
final class CsvHistory {
    private CsvHistory() {}

    /** One upload is read at a time, since a file takes many times its size in memory while it is parsed. */
    static synchronized TrafficHistory read(byte[] file, HttpServletRequest request) {
        String zone = request.getParameter("timeZone");
        String values = request.getParameter("values");
        try {
            TrafficHistory history = TrafficReader.read(
                    file, zone(zone), values == null ? null : QueryRules.choice(TrafficValues.class, "values", values));
            history.checkScaleKnown();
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

    private static ZoneId zone(@Nullable String name) {
        try {
            return name == null ? ZoneOffset.UTC : ZoneId.of(name);
        } catch (DateTimeException unknown) {
            throw ApiException.invalid("timeZone", "must be a name such as Europe/Oslo or an offset such as +02:00");
        }
    }
}
