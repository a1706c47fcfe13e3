package dev.weft.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.allocator.pool.monitoring.HostMonitor;
import dev.weft.allocator.pool.monitoring.TimeLimitChanges;
import dev.weft.allocator.pool.records.CheckpointTracker;
import dev.weft.allocator.pool.records.RestoreState;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.executor.work.AssignmentFollower;
import dev.weft.executor.work.Reconciler;
import dev.weft.platform.inbox.Fence;
import dev.weft.simulation.MutatingClassLoader.RemovedCheck;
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
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class SimulationTest {
    private static final long SEEDS = Long.getLong("simulation.seeds", 200);

    /**
     * If this many seeds pass with a check removed, the simulation can no longer detect the harm that the check
     * prevents.
     */
    private static final long SEEDS_FOR_A_MUTANT = 1000;

    private static final Path TRACE = Path.of("target", "simulation.trace");

    @Test
    void everyInvariantHoldsUnderFaults() {
        Set<Object> seen = ConcurrentHashMap.newKeySet();
        SortedMap<Long, AssertionError> failures = new ConcurrentSkipListMap<>();

        LongStream.range(0, SEEDS).parallel().forEach(seed -> {
            try {
                Simulation run = run(seed, null);
                seen.addAll(run.faults());
                seen.addAll(run.rareCases());
                for (ActualAttempt attempt : run.attempts()) {
                    if (attempt.reportedEnd != null) {
                        seen.add(attempt.reportedEnd.outcome());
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
                        "replica", "2 hosts", "a success from before a restore", "a checkpoint that one host can read")
                .contains(HostSharing.SHARED_GPU, HostSharing.CPU_JOB_BESIDE_GPU_JOB, HostSharing.FULL_HOST)
                .contains(ActualTimeLimits.CHANGED_WHILE_RUNNING);
    }

    @Test
    void aSeedGivesTheSameRunEachTime() {
        for (long seed = 0; seed < 5; seed++) {
            assertThat(trace(seed)).isEqualTo(trace(seed)).isNotEqualTo(trace(seed + 1));
        }
    }

    @Test
    void itIsCaughtIfADeposedLeaderMayWrite() throws Exception {
        assertCaught(MutatingClassLoader.with(new RemovedCheck(Fence.class, "commit", "isLatest", true)));
    }

    @Test
    void itIsCaughtIfAHostAppliesAnOlderSet() throws Exception {
        assertCaught(MutatingClassLoader.with(
                new RemovedCheck(AssignmentFollower.class, "offer", "isBefore", true),
                new RemovedCheck(Reconciler.class, "apply", "isBefore", true)));
    }

    @Test
    void itIsCaughtIfAReportFromBeforeASetFreesItsGpus() throws Exception {
        assertCaught(MutatingClassLoader.with(new RemovedCheck(HostMonitor.class, "updateAttempt", "isBefore", false)));
    }

    @Test
    void itIsCaughtIfSilenceCountsWhileTheGatewayIsDown() throws Exception {
        assertCaught(MutatingClassLoader.with(new RemovedCheck(silenceDetector(), "advanceTime", "isJoined", false)));
    }

    @Test
    void itIsCaughtIfWorkIsGivenUpWhenMostOfAPoolIsSilent() throws Exception {
        assertCaught(MutatingClassLoader.with(
                new RemovedCheck(silenceDetector(), "advanceTime", "fellSilentWithMost", false)));
    }

    @Test
    void itIsCaughtIfARestoredStackDoesNotAskItsHosts() throws Exception {
        assertCaught(MutatingClassLoader.with(new RemovedCheck(RestoreState.class, "owesHistory", "equals", true)));
    }

    @Test
    void itIsCaughtIfAJobMayResumeAnywhere() throws Exception {
        assertCaught(MutatingClassLoader.with(
                new RemovedCheck(CheckpointTracker.class, "restrictToReaders", "isEmpty", true)));
    }

    @Test
    void itIsCaughtIfASparePortMayBeGivenOutTwice() throws Exception {
        Class<?> applier = Class.forName("dev.weft.allocator.pool.DecisionApplier");
        assertCaught(MutatingClassLoader.with(new RemovedCheck(applier, "sparePort", "contains", false)));
    }

    @Test
    void itIsCaughtIfATimeLimitIsGrantedBeforeItsHostsHaveIt() throws Exception {
        assertCaught(MutatingClassLoader.with(new RemovedCheck(TimeLimitChanges.class, "confirmOn", "allMatch", true)));
    }

    private static Class<?> silenceDetector() throws ClassNotFoundException {
        return Class.forName(HostMonitor.class.getPackageName() + ".SilenceDetector");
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

    /** An exception does not count, since it would not show that the invariants detect the harm. */
    private static void assertCaught(LongFunction<Optional<String>> mutant) {
        Optional<String> caught = LongStream.range(0, SEEDS_FOR_A_MUTANT)
                .mapToObj(seed -> mutant.apply(seed).map(broken -> "seed " + seed + " breaks " + broken))
                .flatMap(Optional::stream)
                .filter(broken -> !broken.contains(Invariant.NOTHING_THROWS.name()))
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
        } catch (Invariant.Broken broken) {
            throw new AssertionError("""
                    Seed %d breaks %s
                    Replay it with a trace:
                    ./mvnw -Dquick test -pl system-tests -am -Dsurefire.failIfNoSpecifiedTests=false \
                    -Dtest=SimulationTest#replay -Dsimulation.seed=%d""".formatted(seed, broken.getMessage(), seed), broken);
        }
    }
}
