package dev.weft.simulator.trace;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.weft.contracts.input.BadInputException;
import dev.weft.forecasting.hours.Ending;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class TraceReaderTest {
    private static final String CLEAN =
            "id,submit_s,duration_s,gpus,user,state\na,0,1200,2,é1,COMPLETED\nb,30,0,16,u2,FAILED\n";
    private static final List<TraceJob> JOBS = List.of(
            new TraceJob("a", 0, 1200, 2, "é1", "", "", "", Ending.SUCCEEDED),
            new TraceJob("b", 30, 1, 16, "u2", "", "", "", Ending.FAILED));

    @TempDir
    Path folder;

    private List<TraceJob> read(byte[] bytes) throws IOException {
        return TraceReader.read(Files.write(folder.resolve("jobs.csv"), bytes), ReadOptions.DEFAULT)
                .jobs();
    }

    private List<TraceJob> read(String text) throws IOException {
        return read(text.getBytes(StandardCharsets.UTF_8));
    }

    private static String dated(String first, String second) {
        return CLEAN.replace("a,0,", "a," + first + ",").replace("b,30,", "b," + second + ",");
    }

    static Stream<String> asPeopleSaveIt() {
        return Stream.of(
                CLEAN,
                "\uFEFF" + CLEAN.replace("\n", "\r\n"),
                CLEAN.replace("\n", "\r"),
                CLEAN.replace(',', ';').replace("1200", "1200,0"),
                CLEAN.replace(',', '\t').replace("1200", "1 200"),
                CLEAN.replace(",", " , ").replace("1200", "1.2E+03"),
                "Jobs of \"May\n\n" + CLEAN.replace("\na", "\n\n,,,\n# a note\na"),
                CLEAN.replace("id,submit_s,duration_s,gpus", "ID,Submit S,Duration (s),\"GPUs\""),
                CLEAN.replace(
                        "id,submit_s,duration_s,gpus,user,state", "job_id,arrival_time,runtime,num_gpus,owner,status"),
                CLEAN.replace("1200", "0:20:00"),
                CLEAN.replace("COMPLETED", "Completed.").replace("FAILED", "Failed."),
                CLEAN.replace("1200", "19m 60 s"),
                CLEAN.replace("duration_s", "duration_minutes").replace("1200", "20"),
                dated("2025-09-13T23:59:45", "2025-09-14T00:00:15"),
                dated("2025-09-13 23:59:45Z", "2025-09-14 02:00:15.250+02:00"),
                dated("13/09/2025 23:59:45", "14/09/2025 00:00:15"),
                dated("9/13/25 11:59:45 PM", "9/14/25 12:00:15 AM"),
                dated("01.09.2025 23:59:45", "2 Sep 2025 00:00:15"),
                dated("0 s", "30 s"),
                CLEAN.replace("u2", "u2\0\0"),
                dated("1757807985", "1757808015"),
                dated("1757807985000", "1757808015000"),
                dated("1757807985000", "1757808015000").replace("submit_s", "submit_time"),
                "gpus,id,state,user,duration_s,submit_s,x\n16,b,FAILED,u2,0,30,\ngpus,id\n2,a,completed,é1,1200,0");
    }

    @ParameterizedTest
    @MethodSource("asPeopleSaveIt")
    void readsTheSameJobs(String text) throws IOException {
        assertThat(read(text)).isEqualTo(JOBS);
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTF-16", "UTF-16LE", "x-UTF-16LE-BOM", "windows-1252"})
    void readsOtherEncodings(String encoding) throws IOException {
        assertThat(read(CLEAN.getBytes(encoding))).isEqualTo(JOBS);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            duration_s | time     | it lacks duration_s
            user       | gpus     | line 1: there are two columns named gpus
            1200       | 1.200    | line 2: duration_s is "1.200", which could be thousands or a fraction
            1200       | 20:00    | line 2: duration_s is "20:00", which could be hours or minutes
            ,30,       | ,1/2/25, | line 3: submit_s is "1/2/25", which could be day first or month first
            ,30,       | ,2025-01-02, | lines 2 and 3: one submission is a date and the other is seconds
            b,         | a,       | line 3: id a is already on line 2
            b,         | service, | line 3: the id service is kept
            u2         | "u2      | line 3: a quote is not closed
            """)
    void namesTheLineAndTheCause(String good, String bad, String message) {
        assertThatThrownBy(() -> read(CLEAN.replace(good, bad)))
                .isInstanceOf(BadInputException.class)
                .hasMessageContaining(message);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            c,5,soon,1             | UNREADABLE | duration_s is "soon", not seconds or H:MM:SS
            c,-5,60,1              | UNREADABLE | submit_s is "-5", not seconds or a date
            c,5,60,1.5             | UNREADABLE | gpus is "1.5", not a whole number up to 1048576
            c,5,1,200,1,u,FAILED   | UNREADABLE | the row has 7 cells and the header 6
            ,5,60,1                | UNREADABLE | id is "", not an id
            Total,30,1200,18       | TOTAL      | ''
            c,5,60,0               | NO_GPUS    | ''
            b,30,0,16,u2,FAILED    | REPEATED   | ''
            """)
    void aRowThatIsNoJobIsCountedWithItsReason(String row, SkipReason reason, String detail) throws IOException {
        Trace trace = TraceReader.read(Files.writeString(folder.resolve("jobs.csv"), CLEAN + row), ReadOptions.DEFAULT);
        assertThat(trace.jobs()).isEqualTo(JOBS);
        assertThat(trace.skipped()).containsExactly(new Trace.Skipped(reason, 1, 4, detail));
    }

    @Test
    void aPodListIsReadAndANameMayComeAgain() throws IOException {
        Path pods = Files.writeString(folder.resolve("pods.csv"), """
                name,num_gpu,gpu_milli,creation_time,scheduled_time,deletion_time
                train-0,8,1000,0,10,610
                notebook,1,460,20,20,50
                pending,1,1000,30,,90
                train-0,8,1000,700,700,800
                """);
        Trace trace = TraceReader.read(pods, ReadOptions.DEFAULT);

        assertThat(trace.jobs())
                .extracting(TraceJob::id, TraceJob::submit, TraceJob::duration, TraceJob::gpus)
                .containsExactly(
                        tuple("train-0", 0L, 600L, 8),
                        tuple("notebook", 20L, 30L, 1),
                        tuple("train-0#2", 700L, 100L, 8));
        assertThat(trace.starts()).containsEntry("train-0", 10L);
        assertThat(trace.skipped()).containsExactly(new Trace.Skipped(SkipReason.NEVER_STARTED, 1, 4, ""));
        assertThat(trace.notes()).singleElement().asString().contains("A fraction of a GPU", "line 3");
        assertThat(trace.jobs()).extracting(TraceJob::gpuFraction).containsExactly(1.0, 0.46, 1.0);
    }

    @Test
    void aFileOfMostlyUnreadableRowsIsNoFairSample() {
        assertThatThrownBy(() -> read(CLEAN + "c,x,1,1\n".repeat(3)))
                .hasMessageContainingAll("most jobs cannot be read", "first on line 4");
    }

    @Test
    void refusesMoreThanAMillionRows() {
        assertThatThrownBy(() -> read(CLEAN + "c\n".repeat(999_999)))
                .hasMessage("the file has more than 1,000,000 rows");
    }

    @Test
    void refusesWhatIsNoTrace() {
        assertThatThrownBy(() -> read("")).hasMessageContaining("it lacks id, submit_s, duration_s, gpus");
        assertThatThrownBy(() -> read("id,submit_s,duration_s,gpus\n"))
                .hasMessage("there are no jobs below the header");
        assertThatThrownBy(() -> read(new byte[] {0x1f, (byte) 0x8b, 8, 0, 0})).hasMessageContaining("not a text file");
        assertThatThrownBy(() -> TraceReader.read(folder.resolve("none"), ReadOptions.DEFAULT))
                .hasMessage("no such file");
    }
}
