package dev.weft.client.console;

import java.time.DateTimeException;
import java.time.ZoneId;

/** Reads {@code --time-zone}. */
public final class TimeZoneOption {
    private TimeZoneOption() {}

    public static ZoneId named(String zone) {
        try {
            return ZoneId.of(zone);
        } catch (DateTimeException unknown) {
            throw CommandException.badInput(Text.printable(
                    "--time-zone must be a name such as Europe/Oslo or an offset such as +02:00, not " + zone));
        }
    }
}
