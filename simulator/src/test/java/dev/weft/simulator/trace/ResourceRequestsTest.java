package dev.weft.simulator.trace;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.scheduling.model.GpuRange;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Time limits, priorities and ranges of GPUs, for jobs that ran for an hour. */
class ResourceRequestsTest {
    @TempDir
    Path folder;

    private Trace read(String text) throws IOException {
        return TraceReader.read(Files.writeString(folder.resolve("jobs"), text), ReadOptions.DEFAULT);
    }

    private Trace csv(String headings, String... rows) throws IOException {
        var text = new StringBuilder("id,submit_s,duration_s," + headings + "\n");
        for (int row = 0; row < rows.length; row++) {
            text.append(row).append(",0,3600,").append(rows[row]).append('\n');
        }
        return read(text.toString());
    }

    private Trace sacct(String heading, String cell) throws IOException {
        return read("JobID|Submit|ElapsedRaw|" + heading + "|AllocTRES\n7|2025-09-01T10:00:00|3600|" + cell
                + "|gres/gpu=2\n");
    }

    private static TraceJob only(Trace trace) {
        assertThat(trace.jobs()).hasSize(1);
        return trace.jobs().get(0);
    }

    @ParameterizedTest
    @CsvSource({
        "time_limit, 7200",
        "Time Limit (s), '\"7,200\"'",
        "time_limit, 2:00:00",
        "time_limit, 2h",
        "time_limit_minutes, 120",
        "TimelimitRaw, 120",
        "time_limit_hours, 2.0"
    })
    void aLimitIsInSecondsUnlessItsHeadingOrItsCellSaysOtherwise(String heading, String cell) throws IOException {
        Trace trace = csv("gpus," + heading, "1," + cell);
        assertThat(only(trace).timeLimit()).hasHours(2);
        assertThat(trace.notes()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"Timelimit, 02:00:00, 120", "Timelimit, 1-00:30:00, 1470", "Timelimit, 90, 90", "TimelimitRaw, 90, 90"})
    void slurmCountsLimitsInMinutes(String heading, String cell, int minutes) throws IOException {
        assertThat(only(sacct(heading, cell)).timeLimit()).hasMinutes(minutes);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "UNLIMITED", "Partition_Limit", "INVALID", "0"})
    void theseMeanNoLimit(String cell) throws IOException {
        for (Trace trace : List.of(sacct("TimelimitRaw", cell), csv("gpus,time_limit", "1," + cell))) {
            assertThat(only(trace).timeLimit()).isNull();
            assertThat(trace.notes()).noneMatch(note -> note.contains("limit"));
        }
    }

    @Test
    void aLimitIsNeverShorterThanTheRun() throws IOException {
        Trace trace = csv("gpus,time_limit", "1,3600", "1,3570", "1,3300", "1,120");

        assertThat(trace.jobs())
                .map(job -> String.valueOf(job.timeLimit()))
                .containsExactly("PT1H", "PT1H", "PT1H", "null");
        assertThat(trace.notes())
                .containsExactly(
                        "A time limit that was overrun by up to 5 minutes is raised to the run: 2 of the jobs, as on"
                                + " line 3: it ran 3,600 s with a limit of 3,570 s.",
                        "A time limit that was overrun by more than 5 minutes is left out: 1 of the jobs, as on line 5:"
                                + " it ran 3,600 s with a limit of 120 s. Name a column of minutes time_limit_minutes.");
    }

    @Test
    void aPriorityIsFiveUnlessItIsGiven() throws IOException {
        assertThat(csv("gpus,priority", "1,1", "1,", "1,10", "1,10.0").jobs())
                .map(TraceJob::priority)
                .containsExactly(1, 5, 10, 10);
    }

    @ParameterizedTest
    @ValueSource(strings = {"0", "1000", "high", "2.5"})
    void prioritiesOnAnotherScaleAreAllLeftOut(String cell) throws IOException {
        Trace trace = csv("gpus,priority", "1,9", "1," + cell);
        assertThat(trace.jobs()).map(TraceJob::priority).containsExactly(5, 5);
        assertThat(trace.notes()).singleElement().asString().contains("line 3: priority is \"" + cell + "\"");
    }

    @Test
    void slurmsPriorityIsNotWeftsEvenWhereItIsSmall() throws IOException {
        Trace trace = sacct("Priority", "1");
        assertThat(only(trace).priority()).isEqualTo(5);
        assertThat(trace.notes()).anyMatch(note -> note.contains("Slurm's Priority is left out"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            gpus                   | 2-8   | 2 | 2 | 8
            gpus                   | 2 – 8 | 2 | 2 | 8
            min_gpus,max_gpus      | 2,8   | 2 | 2 | 8
            gpus,min_gpus,max_gpus | 4,2,8 | 4 | 2 | 8
            gpus,min_gpus,max_gpus | ,2,8  | 2 | 2 | 8
            gpus,min_gpus,max_gpus | 4,,   | 4 | 4 | 4
            gpus,Max GPUs          | 4,8   | 4 | 4 | 8
            """)
    void aRangeGoesBesideTheCountThatTheJobRanOn(String headings, String cells, int gpus, int min, int max)
            throws IOException {
        assertThat(only(csv(headings, cells)))
                .returns(gpus, TraceJob::gpus)
                .returns(new GpuRange(min, max), TraceJob::range);
    }

    @Test
    void aRowWhoseOnlyCountIsABadRangeIsSkipped() throws IOException {
        assertThat(csv("gpus", "1", "8-2").skipped())
                .containsExactly(new Trace.Skipped(
                        SkipReason.UNREADABLE, 1, 3, "gpus is \"8-2\", not a rising range within 1-1048576"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            time_limit        | soon  | line 2: time_limit is "soon", not seconds or H:MM:SS
            time_limit        | 90:00 | line 2: time_limit is "90:00", which could be hours or minutes
            time_limit        | 7.200 | which could be thousands or a fraction
            min_gpus          | 8     | min_gpus is "8", not from 1 to the job's 4
            max_gpus          | 2     | max_gpus is "2", not at least the job's 4
            max_gpus          | all   | max_gpus is "all", not a whole number
            priority,Priority | 1,2   | two columns named priority
            """)
    void aRequestThatCannotBeUsedCostsANoteAndNotTheJob(String headings, String cells, String note) throws IOException {
        Trace trace = csv("gpus," + headings, "4," + cells);
        assertThat(trace.jobs()).isEqualTo(csv("gpus", "4").jobs());
        assertThat(trace.notes()).singleElement().asString().contains(note);
    }

    @Test
    void aRowThatDiffersOnlyInItsRequestsIsARepeat() throws IOException {
        Trace trace = read("id,submit_s,duration_s,gpus,priority\na,0,60,1,3\na,0,60,1,4\n");
        assertThat(only(trace).priority()).isEqualTo(3);
    }
}
