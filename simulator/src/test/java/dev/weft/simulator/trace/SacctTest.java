package dev.weft.simulator.trace;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.weft.forecasting.hours.Ending;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The ways in which sacct's output misleads, as its manual and its source describe them. */
class SacctTest {
    private static final String HEADER = "JobID|JobName|User|Partition|State|Submit|Start|End|ElapsedRaw|AllocTRES";
    private static final String SUBMIT = "2025-09-01T10:00:00";
    private static final String START = "2025-09-01T10:05:00";
    private static final String END = "2025-09-01T11:05:00";
    private static final String TRES = "cpu=8,gres/gpu=2,node=1";
    private static final String ROW = String.join("|", "7|train|u1|gpu|COMPLETED", SUBMIT, START, END, "3600", TRES);
    private static final TraceJob JOB = new TraceJob("7", 0, 3600, 2, "u1", "gpu", "train", "", Ending.SUCCEEDED);

    @TempDir
    Path folder;

    private Trace read(ReadOptions options, String... lines) throws IOException {
        return TraceReader.read(Files.write(folder.resolve("sacct.txt"), List.of(lines)), options);
    }

    private Trace read(String... lines) throws IOException {
        return read(ReadOptions.DEFAULT, lines);
    }

    private static String withId(String id) {
        return id + ROW.substring(1);
    }

    private static Map<SkipReason, Integer> skipped(Trace trace) {
        return trace.skipped().stream().collect(Collectors.toMap(Trace.Skipped::reason, Trace.Skipped::rows));
    }

    private static ReadOptions only(String... partitions) {
        return new ReadOptions(List.of(partitions), ZoneOffset.UTC, List.of(), Integer.MAX_VALUE);
    }

    @Test
    void aJobKeepsTheWaitThatItReallyHad() throws IOException {
        Trace trace = read(HEADER, ROW);
        assertThat(trace.jobs()).containsExactly(JOB);
        assertThat(trace.starts()).isEqualTo(Map.of("7", 300L));
    }

    @Test
    void stepsRepeatTheirJobsGpusAndAreNotCounted() throws IOException {
        Trace trace = read(HEADER, ROW, withId("7.batch"), withId("7.extern"), withId("7.interactive"), withId("7.0"));
        assertThat(trace.jobs()).containsExactly(JOB);
        assertThat(skipped(trace)).isEqualTo(Map.of(SkipReason.STEP, 4));
    }

    @Test
    void arrayTasksAndHeterogeneousPartsAreJobs() throws IOException {
        String pendingGroup = "7_[11-99%4]|train|u1|gpu|PENDING|" + SUBMIT + "|Unknown|Unknown|0|";
        Trace trace = read(HEADER, withId("7_10"), withId("7_9"), withId("7_9.batch"), pendingGroup, withId("8+1"));
        assertThat(trace.jobs()).extracting(TraceJob::id).containsExactly("7_9", "7_10", "8+1");
        assertThat(skipped(trace)).isEqualTo(Map.of(SkipReason.STEP, 1, SkipReason.NEVER_STARTED, 1));
    }

    @Test
    void jobsThatNeverRanOrStillRunHaveNoDuration() throws IOException {
        Trace trace = read(
                HEADER,
                ROW,
                withId("8").replace("COMPLETED", "RUNNING").replace(END, "Unknown"),
                withId("9").replace("COMPLETED", "CANCELLED by 0").replace(START, "None"));
        assertThat(trace.jobs()).containsExactly(JOB);
        assertThat(skipped(trace)).isEqualTo(Map.of(SkipReason.NOT_ENDED, 1, SkipReason.NEVER_STARTED, 1));
    }

    @Test
    void aClockChangeNeedsTheZone() throws IOException {
        String overnight = ROW.replace(SUBMIT, "2025-03-30T01:00:00")
                .replace(START, "2025-03-30T01:30:00")
                .replace(END, "2025-03-30T03:30:00");
        String after = withId("8").replace("09-01", "03-30");
        Trace naive = read(HEADER, overnight, after);
        assertThat(naive.jobs().get(0).duration()).isEqualTo(3600);
        assertThat(naive.notes()).anyMatch(note -> note.contains("--time-zone"));

        Trace oslo = read(new ReadOptions(List.of(), ZoneId.of("Europe/Oslo"), List.of(), 8), HEADER, overnight, after);
        assertThat(oslo.jobs().get(1).submit()).isEqualTo(8 * 3600);
        assertThat(oslo.notes()).noneMatch(note -> note.contains("--time-zone"));
    }

    @Test
    void aStartInTheRepeatedHourComesAfterItsSubmission() throws IOException {
        String row = ROW.replace(SUBMIT, "2025-10-26T02:50:00")
                .replace(START, "2025-10-26T02:10:00")
                .replace(END, "2025-10-26T03:10:00");
        Trace trace = read(new ReadOptions(List.of(), ZoneId.of("Europe/Oslo"), List.of(), 8), HEADER, row);
        assertThat(trace.starts()).isEqualTo(Map.of("7", 1200L));
    }

    @Test
    void ofOtherTimeFormatsSecondsSince1970AreReadAndRelativeOnesRefused() throws IOException {
        String seconds =
                ROW.replace(SUBMIT, "1756720800").replace(START, "1756721100").replace(END, "1756724700");
        assertThat(read(HEADER, seconds)).isEqualTo(read(HEADER, ROW));
        assertThatThrownBy(() -> read(HEADER, ROW.replace(SUBMIT, "Ystday 10:00")))
                .hasMessageContaining("line 2: Submit is \"Ystday 10:00\"");
    }

    @ParameterizedTest
    @CsvSource({"22:53, 1373", "22:53.824, 1374", "01:02:03, 3723", "2-01:00:00, 176400", "00:00:00, 1"})
    void elapsedHasDaysHoursMinutesAndSeconds(String elapsed, long seconds) throws IOException {
        Trace trace = read(HEADER.replace("ElapsedRaw", "Elapsed"), ROW.replace("3600", elapsed));
        assertThat(trace.jobs().get(0).duration()).isEqualTo(seconds);
    }

    @Test
    void withNoUsableElapsedTheStartAndEndGiveTheDuration() throws IOException {
        assertThat(read(HEADER, ROW.replace("3600", "INVALID")).jobs()).containsExactly(JOB);
        assertThat(read(HEADER.replace("|ElapsedRaw", ""), ROW.replace("|3600", ""))
                        .jobs())
                .containsExactly(JOB);
    }

    @ParameterizedTest
    @ValueSource(strings = {"UNLIMITED", "Partition_Limit", "Partition_limit", "INVALID", "120"})
    void aTimeLimitIsNotADuration(String limit) throws IOException {
        assertThat(read(HEADER + "|Timelimit|TimelimitRaw", ROW + "|" + limit + "|" + limit)
                        .jobs())
                .map(TraceJob::duration)
                .containsExactly(JOB.duration());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            gres/gpu:a100=4,gres/gpu=4                   | 4
            gres/gpu=4,gres/gpu:a100=3                   | 4
            gres/gpu:a100=2,gres/gpu:1g.10gb=1           | 3
            gres/gpumem=40G,gres/gpuutil=97,gres/gpu=1   | 1
            """)
    void gpusThatAreListedTwiceCountOnce(String tres, int gpus) throws IOException {
        assertThat(read(HEADER, ROW.replace(TRES, tres)).jobs().get(0).gpus()).isEqualTo(gpus);
    }

    @Test
    void aSiteThatRecordsNoGpusIsToldWhy() {
        assertThatThrownBy(() -> read(HEADER, ROW.replace("gres/gpu=2", "gres/gpuutil=2")))
                .hasMessageContainingAll("1 no GPUs", "AccountingStorageTRES");
    }

    @Test
    void whatWasAllocatedCountsAndAWaitingJobHasOnlyItsRequest() throws IOException {
        String waiting = "|train|u1|gpu|PENDING|" + SUBMIT + "|Unknown|Unknown|0||";
        Trace trace = read(HEADER + "|ReqTRES", ROW + "|gres/gpu=1", "8" + waiting + TRES, "9" + waiting + "cpu=1");
        assertThat(trace.jobs()).containsExactly(JOB);
        assertThat(skipped(trace)).isEqualTo(Map.of(SkipReason.NEVER_STARTED, 1, SkipReason.NO_GPUS, 1));
    }

    @ParameterizedTest
    @CsvSource({
        "CANCELLED by 2101037, CUT_SHORT",
        "CANCELLED+, CUT_SHORT",
        "TIMEOUT, CUT_SHORT",
        "FAILED, FAILED",
        "COMPLETED, SUCCEEDED"
    })
    void aJobThatRanIsReplayedHoweverItEnded(String state, Ending ending) throws IOException {
        assertThat(read(HEADER, ROW.replace("COMPLETED", state)).jobs())
                .extracting(TraceJob::duration, TraceJob::ending)
                .containsExactly(tuple(3600L, ending));
    }

    @ParameterizedTest
    @ValueSource(strings = {"a|b||c", "\"half quoted", "two words, and 3.5", "two\nlines", "a\n\nb", "a|b\nc"})
    void aNameIsNeitherQuotedNorEscaped(String name) throws IOException {
        assertThat(read(HEADER, ROW.replace("train", name)).jobs())
                .containsExactly(new TraceJob("7", 0, 3600, 2, "u1", "gpu", name, "", Ending.SUCCEEDED));
    }

    @Test
    void aLineBreakMayBeInAnyFreeTextAndLaterRowsKeepTheirLineNumbers() throws IOException {
        String header = "JobName|Comment|" + HEADER.replace("|JobName", "");
        String rest = ROW.replace("|train", "");
        Trace trace =
                read(header, "a\nb|x|" + rest, "c|x\ny|8" + rest.substring(1), "batch||8.batch" + rest.substring(1));

        assertThat(trace.jobs())
                .extracting(TraceJob::id, TraceJob::name)
                .containsExactly(tuple("7", "a\nb"), tuple("8", "c"));
        assertThat(trace.skipped()).containsExactly(new Trace.Skipped(SkipReason.STEP, 1, 6, ""));
    }

    @Test
    void aRowThatIsCutShortIsNotJoinedToTheNext() throws IOException {
        Trace trace = read(
                HEADER, "5|tra", ROW, "6|train|u1|gpu|COMP", "4|train|u1|gpu|COMPLETED|2025", withId("8"), withId("9"));

        assertThat(trace.jobs()).extracting(TraceJob::id).containsExactly("7", "8", "9");
        assertThat(skipped(trace)).isEqualTo(Map.of(SkipReason.UNREADABLE, 3));
    }

    @ParameterizedTest
    @ValueSource(strings = {"1g.10gb", "a100_3g.20gb", "nvidia_h100_80gb_hbm3_1g.10gb+me", "a100-mig"})
    void migSlicesCountAsWholeGpusWithANote(String type) throws IOException {
        String slices = withId("8").replace(TRES, "gres/gpu:" + type + "=2,gres/gpu=2");

        assertThat(read(HEADER, ROW, slices).notes())
                .anyMatch(note -> note.matches("Each MIG slice .* 1 of the jobs, as on line 3."));
        assertThat(read(HEADER, ROW.replace(TRES, "gres/gpu:a100_80gb=2")).notes())
                .noneMatch(note -> note.contains("MIG"));
    }

    @Test
    void anotherDelimiterOrATrailingOneReadsTheSame() throws IOException {
        assertThat(read(HEADER + "|", ROW + "|").jobs()).containsExactly(JOB);
        assertThat(read(HEADER.replace("|", "^~"), ROW.replace("|", "^~")).jobs())
                .containsExactly(JOB);
    }

    @Test
    void withNoHeaderTheColumnsMustBeGiven() throws IOException {
        assertThatThrownBy(() -> read(ROW)).hasMessageContainingAll("no header", "--columns");
        List<String> format = List.of(HEADER.replace("JobName", "jobname%30").split("\\|", -1));
        assertThat(read(new ReadOptions(List.of(), ZoneOffset.UTC, format, 8), ROW)
                        .jobs())
                .containsExactly(JOB);
    }

    @Test
    void theDefaultFormatIsRefusedWithWhatToAskFor() {
        assertThatThrownBy(() -> read("JobID|JobName|Partition|State|ExitCode", "7|train|gpu|COMPLETED|0:0"))
                .hasMessageEndingWith("it lacks Submit, ElapsedRaw, AllocTRES");
        assertThatThrownBy(() -> read("JobID    JobName", "-------- --------", "7        train"))
                .hasMessageContaining("add --parsable2");
    }

    @Test
    void eachRunOfARepeatedIdIsAJobButARepeatedRowIsNot() throws IOException {
        Trace trace = read(HEADER, ROW.replace("09-01", "09-02"), ROW, HEADER, ROW);
        assertThat(trace.jobs())
                .extracting(TraceJob::id, TraceJob::submit)
                .containsExactly(tuple("7", 0L), tuple("7#2", 86_400L));
        assertThat(skipped(trace)).isEqualTo(Map.of(SkipReason.REPEATED, 1));
    }

    @Test
    void signsOfSacctsDefaultsAndOfTruncationAreNoted() throws IOException {
        assertThat(String.join(" ", read(HEADER, ROW, withId("8")).notes()))
                .contains("--allusers", "--starttime", "--truncate");
        String another = withId("8").replace("09-01", "09-03").replace("u1", "u2");
        assertThat(read(HEADER + "|Eligible", ROW + "|" + SUBMIT, another + "|Unknown")
                        .notes())
                .isEmpty();
    }

    @Test
    void aHeldJobWaitsFromWhenItIsEligible() throws IOException {
        assertThat(read(HEADER + "|Eligible", ROW + "|2025-09-01T10:04:00").starts())
                .isEqualTo(Map.of("7", 60L));
    }

    @Test
    void aPartitionKeepsOnlyItsJobsAndAMisspeltOneIsRefused() throws IOException {
        String other = withId("8").replace("|gpu|", "|debug|");
        Trace trace = read(only("gpu"), HEADER, ROW, other);
        assertThat(trace.jobs()).containsExactly(JOB);
        assertThat(skipped(trace)).isEqualTo(Map.of(SkipReason.OTHER_PARTITION, 1));
        assertThatThrownBy(() -> read(only("gpu", "debgu"), HEADER, ROW, other))
                .hasMessage("no job is in the partition debgu; the file has debug, gpu");
    }

    @Test
    void aJobWiderThanTheClusterIsSkippedByName() throws IOException {
        var eightGpus = new ReadOptions(List.of(), ZoneOffset.UTC, List.of(), 8);
        assertThat(read(eightGpus, HEADER, ROW, withId("8").replace("gpu=2", "gpu=16"))
                        .skipped())
                .containsExactly(new Trace.Skipped(SkipReason.TOO_WIDE, 1, 3, "job 8 has 16 GPUs"));
    }
}
