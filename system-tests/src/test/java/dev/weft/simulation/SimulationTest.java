package dev.weft.simulation;

import dev.weft.allocator.pool.records.CheckpointTracker;
import dev.weft.allocator.pool.monitoring.HostMonitor;
import dev.weft.allocator.pool.records.RestoreState;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.jobs.Outcome;
import dev.weft.executor.work.Follower;
import dev.weft.executor.work.Reconciler;
import dev.weft.platform.inbox.Fence;
import dev.weft.simulation.Mutant.Cut;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Consumer;
import java.util.function.LongFunction;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class SimulationTest {
    private static final long SEEDS = Long.getLong("simulation.seeds", 200);

    /** A mutant that survives this many seeds shows that the simulation has gone blind. */
    private static final long SEEDS_FOR_A_MUTANT = 1000;

    private static final Path TRACE = Path.of("target", "simulation.trace");

    @Test
    void everyPromiseIsKeptUnderFaults() {
        Set<Object> seen = ConcurrentHashMap.newKeySet();
        SortedMap<Long, AssertionError> failures = new ConcurrentSkipListMap<>();

        LongStream.range(0, SEEDS).parallel().forEach(seed -> {
            try {
                Simulation run = run(seed, null);
                seen.addAll(run.faults());
                seen.addAll(run.sights());
                for (Truth attempt : run.attempts()) {
                    if (attempt.verdict != null) {
                        seen.add(attempt.verdict.outcome());
                    }
                    seen.add(attempt.assignment.serving() != null ? "replica" : attempt.starts.size() + " hosts");
                }
            } catch (AssertionError failure) {
                System.out.println(failure.getMessage());
                failures.put(seed, failure);
            }
        });

        if (!failures.isEmpty()) {
            throw new AssertionError("These seeds fail: " + failures.keySet(), failures.get(failures.firstKey()));
        }
        assertThat(seen)
                .as("what the seeds came across")
                .contains((Object[]) Fault.values())
                .containsAll(EnumSet.complementOf(EnumSet.of(Outcome.SHUT_DOWN)))
                .contains(
                        "replica", "2 hosts", "a success from before a restore", "a checkpoint that one host can read");
    }

    @Test
    void aSeedGivesTheSameRunEachTime() {
        for (long seed = 0; seed < 5; seed++) {
            assertThat(trace(seed)).isEqualTo(trace(seed)).isNotEqualTo(trace(seed + 1));
        }
    }

    @Test
    void itIsCaughtIfADeposedLeaderMayWrite() throws Exception {
        assertCaught(Mutant.with(new Cut(Fence.class, "commit", "isLatest", true)));
    }

    @Test
    void itIsCaughtIfAHostAppliesAnOlderSet() throws Exception {
        assertCaught(Mutant.with(
                new Cut(Follower.class, "offer", "isBefore", true),
                new Cut(Reconciler.class, "apply", "isBefore", true)));
    }

    @Test
    void itIsCaughtIfAReportFromBeforeASetFreesItsGpus() throws Exception {
        assertCaught(Mutant.with(new Cut(HostMonitor.class, "observe", "isBefore", false)));
    }

    @Test
    void itIsCaughtIfSilenceCountsWhileTheGatewayIsDown() throws Exception {
        assertCaught(Mutant.with(new Cut(silenceDetector(), "pass", "isJoined", false)));
    }

    @Test
    void itIsCaughtIfWorkIsGivenUpWhenMostOfAPoolIsSilent() throws Exception {
        assertCaught(Mutant.with(new Cut(silenceDetector(), "pass", "fellSilentWithMost", false)));
    }

    @Test
    void itIsCaughtIfARestoredStackDoesNotAskItsHosts() throws Exception {
        assertCaught(Mutant.with(new Cut(RestoreState.class, "owesHistory", "equals", true)));
    }

    @Test
    void itIsCaughtIfAJobMayResumeAnywhere() throws Exception {
        assertCaught(Mutant.with(new Cut(CheckpointTracker.class, "restrictToReaders", "isEmpty", true)));
    }

    private static Class<?> silenceDetector() throws ClassNotFoundException { return Class.forName(HostMonitor.class.getPackageName() + ".SilenceDetector");
    }

    @Test
    void replay() throws IOException {
        long seed = Long.getLong("simulation.seed", 0);
        Files.createDirectories(TRACE.getParent());
        try (var trace = new PrintWriter(Files.newBufferedWriter(TRACE))) {
            System.out.println("The trace is in " + TRACE.toAbsolutePath());
            run(seed, trace::println);
        }
        assertThat(TRACE).isNotEmptyFile();
    }

    /** An exception would be a catch too, but it would not show that the referee can see harm. */
    private static void assertCaught(LongFunction<Optional<String>> mutant) {
        Optional<String> caught = LongStream.range(0, SEEDS_FOR_A_MUTANT)
                .mapToObj(seed -> mutant.apply(seed).map(broken -> "seed " + seed + " breaks " + broken))
                .flatMap(Optional::stream)
                .filter(broken -> !broken.contains(Promise.NOTHING_THROWS.name()))
                .findFirst();
        assertThat(caught).isPresent();
        System.out.println("Without the check, " + caught.get());
    }

    private static List<String> trace(long seed) {
        List<String> lines = new ArrayList<>();
        run(seed, lines::add);
        return lines;
    }

    private static Simulation run(long seed, Consumer<String> trace) {
        try {
            return new Simulation(seed, trace).run();
        } catch (Promise.Broken broken) {
            throw new AssertionError("""
                    Seed %d breaks %s
                    Replay it with a trace:
                    ./mvnw -Dquick test -pl system-tests -am -Dsurefire.failIfNoSpecifiedTests=false \
                    -Dtest=SimulationTest#replay -Dsimulation.seed=%d""".formatted(seed, broken.getMessage(), seed), broken);
        }
    }
}
