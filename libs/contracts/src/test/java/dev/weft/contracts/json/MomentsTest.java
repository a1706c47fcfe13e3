package dev.weft.contracts.json;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weft.contracts.jobs.JobRequest;
import java.time.Instant;
import java.time.ZoneId;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class MomentsTest {
    /** Oslo's clocks go forward on 28 March 2027, and back on 31 October. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            2027-03-01T07:00:00+01:00    | 2027-01-01T12:00:00Z | 2027-03-01T06:00:00Z
            2027-03-01t07:00:00.25z      | 2027-01-01T12:00:00Z | 2027-03-01T07:00:00.25Z
            2027-03-01 07:00 -0800       | 2027-01-01T12:00:00Z | 2027-03-01T15:00:00Z
            2027-07-01T07:00 Europe/Oslo | 2027-01-01T12:00:00Z | 2027-07-01T05:00:00Z
            +8h                          | 2027-01-01T12:00:00Z | 2027-01-01T20:00:00Z
            +1d 30m                      | 2027-01-01T12:00:00Z | 2027-01-02T12:30:00Z
            13:00Z                       | 2027-01-01T12:00:00Z | 2027-01-01T13:00:00Z
            12:00 UTC                    | 2027-01-01T12:00:00Z | 2027-01-02T12:00:00Z
            7:00 Pacific/Auckland        | 2027-01-01T12:00:00Z | 2027-01-01T18:00:00Z
            07:00 Europe/Oslo            | 2027-03-27T21:00:00Z | 2027-03-28T05:00:00Z
            02:30 Europe/Oslo            | 2027-03-27T21:00:00Z | 2027-03-28T01:30:00Z
            07:00 Europe/Oslo            | 2027-10-30T05:30:00Z | 2027-10-31T06:00:00Z
            02:30 Europe/Oslo            | 2027-10-30T21:00:00Z | 2027-10-31T00:30:00Z
            """)
    void readsEachSpelling(String text, Instant now, Instant meant) {
        assertThat(Moments.parse(text, now)).contains(meant);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "+",
                "8h",
                "07:00",
                "25:00Z",
                "2027-03-01",
                "2027-02-30T07:00Z",
                "07:00 Europe/Atlantis",
                "+PT9223372036854775807S"
            })
    void readsNothingElse(String text) {
        assertThat(Moments.parse(text, Instant.EPOCH)).isEmpty();
    }

    @Test
    void aClientAddsItsZoneOnlyWhereOneIsMissing() {
        assertThat(Moments.inLocalZone("07:00")).isEqualTo("07:00 " + ZoneId.systemDefault());
        assertThat(Moments.inLocalZone("2027-03-01 07:00")).isEqualTo("2027-03-01 07:00 " + ZoneId.systemDefault());
        assertThat(Moments.inLocalZone("07:00+02:00")).isEqualTo("07:00+02:00");
        assertThat(Moments.inLocalZone("+8h")).isEqualTo("+8h");
    }

    @Test
    void theApiSaysWhatToSendForATimeWithoutAZone() {
        assertThatThrownBy(() -> request("07:00"))
                .hasMessageContainingAll("finishBy", "cannot know your time zone", "07:00 Europe/Oslo");
        assertThatThrownBy(() -> request("9999-01-01T00:00Z")).hasMessageContaining("before the year 2200");
    }

    @ParameterizedTest
    @ValueSource(strings = {"24:00", "7am", "2027-02-30T07:00"})
    void aRefusalQuotesWhatWasTypedAndOffersAPlainTimeOfDay(String typed) {
        assertThatThrownBy(() -> request(String.valueOf(Moments.inLocalZone(typed))))
                .hasMessageContainingAll("\"07:00\"", '"' + typed + '"');
    }

    @Test
    void aRequestKnowsWhichOfItsTimesAreRelative() {
        assertThat(request("+8h").relativeTimes()).containsExactly("finishBy");
        assertThat(request("07:00Z").relativeTimes()).containsExactly("finishBy");
        assertThat(request("2027-03-01T07:00Z").relativeTimes()).isEmpty();
    }

    private static JobRequest request(String finishBy) {
        return JobRequest.read(
                Json.MAPPER.readTree("{\"command\": [\"true\"], \"finishBy\": \"" + finishBy + "\"}"), "default");
    }
}
