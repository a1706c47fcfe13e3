package dev.weft.executor.hosts;

import static dev.weft.contracts.bus.HostCapacity.SPARE_PORTS;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class PortAllocatorTest {
    @Test
    void sparePortsAreApartFromOtherHostsOtherExecutorsAndRunningWork() {
        Set<Integer> running = Set.of(32_700, 31_000);
        try (var one = new PortAllocator(null);
                var other = new PortAllocator(null)) {
            List<Integer> ports = Stream.concat(
                            one.takeSpares(2, running).stream(), other.takeSpares(1, running).stream())
                    .flatMap(
                            first -> IntStream.range(first, first + SPARE_PORTS).boxed())
                    .toList();

            assertThat(ports).hasSize(3 * SPARE_PORTS).doesNotHaveDuplicates().doesNotContainAnyElementsOf(running);
        }
    }

    @Test
    void withAFixedFirstPortTheyFollowThoseOfTheGpus() {
        try (var ports = new PortAllocator(40_000)) {
            assertThat(List.of(ports.take(8), ports.take(8))).containsExactly(40_000, 40_008);
            assertThat(ports.takeSpares(2, Set.of())).containsExactly(40_016, 40_272);
        }
    }

    @Test
    void manyPretendHostsShareRangesAndStartAtDifferentPorts() {
        try (var ports = new PortAllocator(40_000)) {
            assertThat(ports.takeSpares(256, Set.of()))
                    .hasSize(256)
                    .doesNotHaveDuplicates()
                    .allMatch(first -> first < 47_000);
        }
    }
}
