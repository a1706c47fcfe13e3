package dev.weft.scheduling.fast;

import static dev.weft.scheduling.fast.BlockChooser.BestFit.BEST_FIT;
import static dev.weft.scheduling.fast.BlockChooser.ShortestGap.SHORTEST_GAP;
import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigInteger;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;

class SlotFinderTest {
    /** Enough for jobs so long that a search skips ahead. */
    private static final int STEPS = 20;

    private static final int[] HOST_SIZES = {1, 3, 4, 8, 8, 24, 64};
    private static final int[] WIDTHS = {1, 2, 3, 4, 7, 8, 12, 16, 64, 100, 256};

    @Property(seed = "1", tries = 40, shrinking = ShrinkingMode.OFF)
    void itsShortCutsFindTheSameStartAsAPlainSearch(@ForAll long seed) {
        Random random = new Random(seed);
        int evenSize = random.nextInt(3) * 4;
        List<Integer> hosts = Stream.generate(() -> evenSize > 0 ? evenSize : oneOf(HOST_SIZES, random))
                .limit(oneOf(new int[] {1, 3, 20, 150}, random))
                .toList();
        HostGroups groups = new HostGroups(hosts, true);
        Occupancy occupancy = new Occupancy(groups, STEPS);
        SlotFinder finder = new SlotFinder(occupancy);
        boolean[][] taken = new boolean[groups.gpus()][STEPS];

        for (int job = 0; job < 200; job++) {
            Shape shape = new Shape(oneOf(WIDTHS, random), 1 + random.nextInt(STEPS), 0, 0, -1, 0);
            int earliest = random.nextInt(STEPS);
            int start = finder.firstStart(shape, earliest, STEPS - 1);

            assertThat(start)
                    .isEqualTo(IntStream.range(earliest, STEPS)
                            .filter(step -> fits(hosts, taken, shape, step))
                            .findFirst()
                            .orElse(SlotFinder.NEVER));
            if (start != SlotFinder.NEVER) {
                int end = Math.min(STEPS, start + shape.length());
                GroupBlock block = finder.blockAt(shape, start, random.nextBoolean() ? BEST_FIT : SHORTEST_GAP);
                occupancy.take(block, start, end);
                for (int gpu : groups.gpusOf(new Slot(start, end, shape.width(), 0, block))) {
                    assertThat(isFree(taken[gpu], shape, start)).isTrue();
                    IntStream.range(start, end).forEach(step -> taken[gpu][step] = true);
                }
            }
        }
    }

    private static boolean fits(List<Integer> hosts, boolean[][] taken, Shape shape, int start) {
        BigInteger totalsOfIdleHosts = BigInteger.ONE;
        int gpu = 0;
        for (int size : hosts) {
            int run = 0;
            for (int left = size; left > 0; left--) {
                run = isFree(taken[gpu++], shape, start) ? run + 1 : 0;
                if (run == shape.width()) {
                    return true;
                }
            }
            if (run == size) {
                totalsOfIdleHosts = totalsOfIdleHosts.or(totalsOfIdleHosts.shiftLeft(size));
            }
        }
        return totalsOfIdleHosts.testBit(shape.width());
    }

    private static boolean isFree(boolean[] taken, Shape shape, int start) {
        for (int step = start; step < Math.min(STEPS, start + shape.length()); step++) {
            if (taken[step]) {
                return false;
            }
        }
        return true;
    }

    private static int oneOf(int[] choices, Random random) {
        return choices[random.nextInt(choices.length)];
    }
}
