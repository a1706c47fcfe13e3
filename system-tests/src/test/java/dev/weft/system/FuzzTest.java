package dev.weft.system;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.bus.HostReport.Gpu;
import dev.weft.contracts.input.BadInputException;
import dev.weft.contracts.json.Durations;
import dev.weft.executor.gpus.NvidiaSmiTable;
import dev.weft.simulator.replay.Cluster;
import dev.weft.simulator.report.ReplayOutcome;
import dev.weft.simulator.trace.ReadOptions;
import dev.weft.simulator.trace.Trace;
import dev.weft.simulator.trace.TraceJob;
import dev.weft.simulator.trace.TraceReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import org.assertj.core.api.ThrowingConsumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Feeds damaged samples to the parsers that Weft wrote. Each must refuse its input, or return something sound. */
class FuzzTest {
    private static final int ROUNDS = Integer.getInteger("fuzz.rounds", 200);
    private static final long SEED = Long.getLong("fuzz.seed", 1);
    private static final int SAMPLE_LINES = 5;

    @TempDir
    Path folder;

    private static void fuzz(List<String> samples, ThrowingConsumer<String> check) {
        var mutator = new Mutator(SEED);
        for (int round = 0; round < ROUNDS; round++) {
            String input = mutator.mutate(samples.get(round % samples.size()));
            try {
                check.accept(input);
            } catch (RuntimeException | AssertionError finding) {
                throw new AssertionError("round " + round + " of seed " + SEED + " fails on:\n" + input, finding);
            }
        }
    }

    private static String head(String file) throws IOException {
        return Files.readString(Path.of("..", file)).lines().limit(SAMPLE_LINES).collect(Collectors.joining("\n"));
    }

    @Test
    void aDurationSurvivesBeingWrittenAgain() {
        fuzz(
                List.of("1d 2h 30m 5s", "2-12:30:15", "90:30", "45", "P1DT2H3.5S"),
                text -> Durations.parse(text)
                        .ifPresent(duration ->
                                assertThat(Durations.parse(duration.toString())).contains(duration)));
    }

    @Test
    void csvTraces() throws IOException {
        String dated = """
                job,submitted,started,finished,gpus
                a,13/09/2025 23:59,14/09/2025 00:10,14/09/2025 01:00,2
                b,2025-09-14T08:00:00+02:00,14 Sep 2025 9:00 AM,1757926800,16
                """;
        fuzz(List.of(head("examples/trace.csv"), dated), this::checkTrace);
    }

    @Test
    void sacctOutput() throws IOException {
        fuzz(List.of(head("examples/sacct.txt")), this::checkTrace);
    }

    private void checkTrace(String text) throws IOException {
        Trace trace;
        try {
            trace = TraceReader.read(Files.writeString(folder.resolve("trace"), text), ReadOptions.DEFAULT);
        } catch (BadInputException refusal) {
            assertThat(refusal.getMessage()).isNotBlank();
            return;
        }
        assertThat(trace.jobs()).extracting(TraceJob::id).isNotEmpty().doesNotHaveDuplicates();
        assertThat(trace.jobs()).extracting(TraceJob::submit).isSorted();
        assertThat(trace.jobs()).allMatch(job -> job.submit() >= 0 && job.duration() > 0 && job.gpus() > 0);
        ReplayOutcome.actual(trace, new Cluster(4, 8, 0))
                .ifPresent(actual -> assertThat(actual.delays().getMin()).isNotNegative());
    }

    @Test
    void nvidiaSmiOutput() {
        String output = """
                uuid, name, memory.used [MiB], power.draw [W], clocks_event_reasons.active
                GPU-a, Tesla T4, 975 MiB, 69.11 W, 0x0000000000000004
                GPU-a, 4242, /usr/bin/python3, 512
                """;
        assertThat(NvidiaSmiTable.parse(output)).hasSize(1);
        fuzz(List.of(output), text -> {
            for (Gpu gpu : NvidiaSmiTable.parse(text)) {
                assertThat(gpu.uuid()).startsWith("GPU-");
                assertThat(gpu.powerWatts() == null || Double.isFinite(gpu.powerWatts()))
                        .isTrue();
            }
            assertThat(NvidiaSmiTable.processes(text)).allMatch(process -> process.pid() > 0);
        });
    }
}
