package dev.weft.client.slurm;

import dev.weft.contracts.json.Moments;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Spells a point in time of sbatch as the API takes it. */
final class SlurmTimes {
    private static final Map<String, String> NAMED =
            Map.of("midnight", "00:00", "elevenses", "11:00", "noon", "12:00", "fika", "15:00", "teatime", "16:00");
    private static final Map<String, Long> UNIT_SECONDS =
            Map.of("second", 1L, "minute", 60L, "hour", 3600L, "day", 86_400L, "week", 604_800L);

    private static final Pattern FROM_NOW =
            Pattern.compile("now(?:\\+(\\d{1,9}) ?(?:(second|minute|hour|day|week)s?)?)?");
    private static final Pattern TWELVE_HOURS = Pattern.compile("(0?[1-9]|1[0-2])((?::\\d\\d){1,2}) ?([ap])m");
    private static final Pattern AMERICAN_DATE =
            Pattern.compile("(\\d\\d)[/.]?(\\d\\d)(?:[/.]?(\\d\\d))?(?:-(.+:.+))?");

    private SlurmTimes() {}

    /** Returns nothing if the option is absent, and refuses a value that is no time. */
    static Optional<String> of(SlurmOptions options, String name) {
        return options.get(name)
                .map(value -> Optional.ofNullable(Moments.inLocalZone(respell(value.strip())))
                        .filter(moment -> Moments.parse(moment, Instant.now()).isPresent())
                        .orElseThrow(
                                () -> options.refusal(name, "must be such as 07:00, 2027-03-01T07:00 or now+8hours")));
    }

    private static String respell(String value) {
        String lower = value.toLowerCase(Locale.ROOT);
        Matcher fromNow = FROM_NOW.matcher(lower);
        Matcher twelveHours = TWELVE_HOURS.matcher(lower);
        Matcher american = AMERICAN_DATE.matcher(lower);
        LocalDate today = LocalDate.now(ZoneId.systemDefault());
        if (fromNow.matches()) {
            long count = fromNow.group(1) == null ? 0 : Long.parseLong(fromNow.group(1));
            return "+PT" + count * UNIT_SECONDS.getOrDefault(String.valueOf(fromNow.group(2)), 1L) + "S";
        } else if (twelveHours.matches()) {
            int hour = Integer.parseInt(twelveHours.group(1)) % 12
                    + (twelveHours.group(3).equals("p") ? 12 : 0);
            return hour + twelveHours.group(2);
        } else if (american.matches()) {
            String day = american.group(1) + "-" + american.group(2);
            // Without a year, it is the next such day.
            int nextYear = today.getYear() + (day.compareTo(today.toString().substring(5)) < 0 ? 1 : 0);
            int year = american.group(3) == null ? nextYear : 2000 + Integer.parseInt(american.group(3));
            return year + "-" + day + "T" + (american.group(4) == null ? "00:00" : respell(american.group(4)));
        } else if (lower.equals("today") || lower.equals("tomorrow")) {
            return today.plusDays(lower.equals("today") ? 0 : 1) + "T00:00";
        }
        return value.matches("\\d{4}-\\d\\d-\\d\\d") ? value + "T00:00" : NAMED.getOrDefault(lower, value);
    }
}
