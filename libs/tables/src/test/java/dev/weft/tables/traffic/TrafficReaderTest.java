package dev.weft.tables.traffic;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weft.contracts.input.BadInputException;
import dev.weft.contracts.services.TrafficRow;
import java.time.Instant;
import java.time.ZoneId;
import java.util.function.IntToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TrafficReaderTest {
    private static final long START = 1_790_000_400;

    @ParameterizedTest
    @ValueSource(
            strings = {
                "minute,requests~0,5~10,1200~30,7",
                "\uFEFFOur traffic~~Requests;Minute;note~7;30;x~5;0;~1 200;10;~;20;~7;30;~1212;Total;",
                "timestamp,requests~1790000400,5~1790001000,1200~1790001600,#N/A~1790002200.0,7",
                "time,count~2026-10-25 01:40,5~2026-10-25 01:50,1200~2026-10-25T01:10:00Z,7",
                "sep=,~\"Time\",\"sum(increase(requests_total[10m]))\"~1790002200000,7~1790001600000,undefined~1790001000000,1.2K~1790000400000,5",
                "Date,21 September 2026~Series;Time;Value~chat;1790000400.25;5~chat;1790001001.5;1200~chat;1790002203.0;7",
                "time,requests~2026-09-21T10:09:00Z,5~2026-09-21T10:11:00Z,1200~2026-09-21T10:38:00Z,7"
            })
    void formsOfOneFileReadAlike(String text) {
        assertThat(read(text, null).requestsByStep()).containsExactly(5L, 1200L, 0L, 7L);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            minute,load~0,5                       | it lacks requests
            minute,requests                       | no counts
            minute,requests~0,5~10,-1             | line 3: requests is "-1", not a number
            minute,requests~0,5~10,1~20,1~25,1    | line 5: minute is "25", but rows must be at a regular step, and most are 10 min
            time,requests~46093.9375,5~46093.9444,1 | a number counts minutes
            minute,requests~0,5~#REF!,1           | line 3: minute is "#REF!", not a number
            minute,requests~0,5~1440,1            | at most 6 hours apart
            time,requests~0,5~60,1                | a number counts minutes
            Time,pod-a,pod-b~1790000400,1,2       | export their sum
            time;requests~1790000400;1.200        | thousands or a fraction
            time,value~1790000400,5 ms            | value is "5 ms", not a number
            minute,requests~0,9~15,9~30,9~45,9~60,9~72,9 | line 7: minute is "72", but rows must be at a regular step
            minute,requests~0,9~60,9~120,9~180,9~190,9   | line 6: minute is "190", but rows must be at a regular step
            minute,requests~0,1~1,1~25,1          | add them as zeros
            minute,requests~0,950~10,1.250        | thousands or a fraction
            minute,requests~0,5~0,6               | line 3: minute is "0", which an earlier row has too
            minute,requests~0,5~10,1,200          | line 3: the row has 3 cells
            minute,requests~0,5~10,1~90000000,1   | more than 3660 days
            """)
    void aBadFileIsRefusedWithItsCause(String text, String cause) {
        assertThatThrownBy(() -> read(text, null))
                .isInstanceOf(BadInputException.class)
                .hasMessageContaining(cause);
    }

    @ParameterizedTest
    @ValueSource(ints = {15, 60, 120, 300, 600, 900, 3600})
    void countsAndRatesAtAnyStepBecomeRowsOfTenMinutes(int step) {
        assertThat(read(twoHours("requests", step, second -> 2.0 * step), null).requestsByStep())
                .hasSize(12)
                .containsOnly(1200L);
        assertThat(read(twoHours("value", step, second -> 2), TrafficValues.PER_SECOND)
                        .requestsByStep())
                .hasSize(12)
                .containsOnly(1200L);
        assertThat(read(twoHours("rpm", step, second -> 120), null).requestsByStep())
                .hasSize(12)
                .containsOnly(1200L);
    }

    @Test
    void eachRowSumsItsOwnMinutesAndIsScaledUpForThoseThatAreMissing() {
        assertThat(read("minute,requests,concurrency~0,10,1~5,30,3~10,7,4~30,1,1~35,2,", null)
                        .rows())
                .containsExactly(
                        new TrafficRow(Instant.EPOCH, 40, 2.0),
                        new TrafficRow(Instant.ofEpochSecond(600), 14, 4.0),
                        new TrafficRow(Instant.ofEpochSecond(1800), 3, null));
    }

    @Test
    void scrapesThatAreAFewSecondsLateKeepTheirStep() {
        String file = IntStream.range(0, 20)
                .mapToObj(minute -> (START + 60L * minute + minute % 3) + ",6")
                .collect(Collectors.joining("~", "timestamp,requests~", ""));

        assertThat(read(file, null).requestsByStep()).containsExactly(60L, 60L);
    }

    @Test
    void valuesThatCouldBeRatesHaveNoScaleUntilTheUserSaysWhich() {
        String file = twoHours("value", 300, second -> 2);

        assertThat(read(file, null).rows()).hasSize(12);
        assertThatThrownBy(read(file, null)::checkScaleKnown).hasMessageContaining("--values");
        assertThat(read(file, TrafficValues.COUNTS).scaleKnown()).isTrue();
        assertThat(read(file, TrafficValues.COUNTS).requestsByStep()).containsOnly(4L);
    }

    @ParameterizedTest
    @CsvSource({"2 req/s, 1200", "1.25K req/s, 750000", "2.125 req/s, 1275", "30 req/min, 300", "0.5 ops/s, 300"})
    void aUnitInTheCellsSaysThatTheyAreRates(String cell, long requests) {
        TrafficHistory history = read("Time,chat~2026-09-21 10:00:00," + cell, null);

        assertThat(history.scaleKnown()).isTrue();
        assertThat(history.requestsByStep()).containsExactly(requests);
    }

    @Test
    void aRunningTotalIsNeverTakenForTrafficAndMayRestart() {
        assertThatThrownBy(() -> read(twoHours("value", 60, second -> 2.0 * second), null))
                .hasMessageContainingAll("running total", "--values");
        assertThat(read(twoHours("value", 60, second -> 2.0 * (second % 2000)), TrafficValues.CUMULATIVE)
                        .requestsByStep())
                .hasSize(12)
                .containsOnly(1200L);
    }

    @Test
    void theHourThatAClockChangeRepeatsKeepsItsOrderInAFileThatIsNewestFirst() {
        String file = "time,requests~2026-10-25 02:00,24~2026-10-25 01:00,18~2026-10-25 01:00,12~2026-10-25 00:00,6";

        assertThat(read(file, null).requestsByStep()).hasSize(24).isSorted();
    }

    @Test
    void rowsOfTenMinutesStaySoHoweverSparse() {
        assertThat(read("minute,requests~0,1~20,2~40,3~50,4", null).requestsByStep())
                .containsExactly(1L, 0L, 2L, 0L, 3L, 4L);
    }

    private static String twoHours(String heading, int step, IntToDoubleFunction valueAtSecond) {
        return IntStream.iterate(0, second -> second < 7200, second -> second + step)
                .mapToObj(second -> (START + second) + "," + valueAtSecond.applyAsDouble(second))
                .collect(Collectors.joining("~", "timestamp," + heading + "~", ""));
    }

    private static TrafficHistory read(String text, TrafficValues values) {
        return TrafficReader.read(text.replace("~", "\r\n").getBytes(UTF_8), ZoneId.of("Europe/London"), values);
    }
}
