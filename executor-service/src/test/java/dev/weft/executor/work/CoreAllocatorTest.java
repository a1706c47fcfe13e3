package dev.weft.executor.work;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.bus.AssignmentSet.Assignment;
import dev.weft.executor.TestJob;
import dev.weft.executor.work.Journal.Entry;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

/** GPU a has the cores 0 to 3, and GPU b has 4 to 7. */
class CoreAllocatorTest {
    private static final long GIB = 1L << 30;
    private static final HostResources MACHINE = new HostResources(
            List.of(0, 1, 2, 3, 4, 5, 6, 7), 64 * GIB, new TreeMap<>(Map.of("a", List.of(), "b", List.of())));

    private final CoreAllocator cores = new CoreAllocator();
    private final List<Entry> entries = new ArrayList<>();

    @Test
    void cpuJobsLeaveEachFreeGpuHalfOfItsCores() {
        assertThat(start(job().cpus(3)).cpus()).containsExactly(2, 3, 6);
        assertThat(start(job()).cpus()).containsExactly(7);
    }

    @Test
    void aCpuJobAvoidsARunningGpuJobsCoresWhileThereAreOthers() {
        assertThat(start(job("a")).cpus()).containsExactly(0, 1, 2, 3);
        assertThat(start(job().cpus(4)).cpus()).containsExactly(4, 5, 6, 7);
        assertThat(start(job().cpus(2)).cpus()).containsExactly(2, 3);
    }

    @Test
    void namedCoresAreTakenFromTheJobsOwnGpuFirst() {
        assertThat(start(job("b").cpus(5)).cpus()).containsExactly(2, 4, 5, 6, 7);
    }

    @Test
    void fractionsSplitTheirGpusCoresAndMemory() {
        ResourceShare half = start(job("b").fraction(0.5));
        assertThat(half.cpus()).containsExactly(4, 5);
        assertThat(half.memoryBytes()).isEqualTo(16 * GIB);
        assertThat(start(job("b").fraction(0.01)).cpus()).containsExactly(6);
    }

    @Test
    void aContainerMayPassItsSoftShareButNotTheMemoryThatItNamed() {
        assertThat(start(job().cpus(2)))
                .extracting(ResourceShare::memoryBytes, ResourceShare::containerBytes)
                .containsExactly(2 * GIB, 32 * GIB);
        assertThat(start(job("a").memory("3G")))
                .extracting(ResourceShare::memoryBytes, ResourceShare::containerBytes)
                .containsExactly(3 * GIB, 3 * GIB);
    }

    @Test
    void pretendHostsKeepOffEachOthersCores() {
        start(job().cpus(7));
        cores.track("other", MACHINE, List.of());
        assertThat(cores.choose(MACHINE, job().wanted())).containsExactly(5);
    }

    private static TestJob job(String... gpus) {
        return TestJob.command("job", "true").onGpus(List.of(gpus));
    }

    private ResourceShare start(TestJob job) {
        Assignment assignment = job.wanted();
        Entry entry = Entry.of(assignment, cores.choose(MACHINE, assignment));
        entries.add(entry);
        cores.track("host", MACHINE, entries);
        return MACHINE.shareOf(assignment, entry.cores(), null);
    }
}
