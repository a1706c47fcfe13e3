package dev.weft.optimizer;

import dev.weft.scheduling.model.GpuRange;
import dev.weft.scheduling.model.Hold;
import dev.weft.scheduling.model.JobDemand;
import dev.weft.scheduling.model.Problem;
import dev.weft.scheduling.model.ServiceDemand;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/** Draws contended problems that have a legal plan. A seed always gives the same problem. */
final class Problems {
    private static final List<List<Integer>> TINY_POOLS =
            List.of(List.of(4), List.of(2, 2), List.of(1, 2, 1), List.of(3, 1), List.of(1, 1, 2), List.of(3));
    private static final List<List<Integer>> SMALL_POOLS =
            List.of(List.of(8), List.of(4, 4, 4), List.of(8, 4, 6, 2), List.of(8, 8));

    private final SplittableRandom random;

    private Problems(long seed) {
        random = new SplittableRandom(seed);
    }

    /** Small enough to try every plan. */
    static Problem tiny(long seed) {
        Problems source = new Problems(seed);
        return source.draw(source.oneOf(TINY_POOLS), 3, 3, source.between(0, 1));
    }

    static Problem small(long seed) {
        Problems source = new Problems(seed);
        return source.draw(source.oneOf(SMALL_POOLS), 12, 10, source.between(0, 2));
    }

    static Problem ofSize(int hosts, int steps, int jobs) {
        return new Problems(1).draw(Collections.nCopies(hosts, 8), steps, jobs, 2);
    }

    /** Services are sure of the last GPUs, a running job may have the first, and holds take any of the others. */
    private Problem draw(List<Integer> hosts, int steps, int jobCount, int serviceCount) {
        int gpus = hosts.stream().mapToInt(Integer::intValue).sum();
        List<ServiceDemand> services = IntStream.range(0, serviceCount)
                .mapToObj(number -> service("service-" + number, gpus - 1 - number, Math.min(gpus / 2, 12), steps))
                .toList();
        List<JobDemand> jobs = new ArrayList<>();
        if (random.nextBoolean()) {
            jobs.add(new JobDemand("old", 5, between(1, steps + 1), GpuRange.exactly(1), 0, List.of(0)));
        }
        IntStream.range(0, jobCount).forEach(number -> jobs.add(job("job-" + number, Math.min(gpus, 8), steps)));
        List<Hold> holds = new ArrayList<>();
        for (int left = between(0, 2); left > 0; left--) {
            int from = between(0, steps + 1);
            int to = from + between(0, steps);
            // A live pool holds a host that is to be drained for good.
            holds.add(
                    new Hold(List.of(between(1, gpus - 1 - serviceCount)), from, to > steps ? Integer.MAX_VALUE : to));
        }
        double shortfallWeight = oneOf(List.of(0.0, 0.31, 1.0, 8.0));
        double decay = oneOf(List.of(0.83, 0.97, 1.0));
        // Only a live pool keeps any, and it always has holds.
        int keptPastHorizon = holds.isEmpty() ? 0 : between(0, 1) * between(1, gpus);
        return new Problem(hosts, steps, 60, decay, shortfallWeight, services, jobs, holds, keptPastHorizon);
    }

    private ServiceDemand service(String id, int ownGpu, int max, int steps) {
        List<Integer> demand = random.ints(steps, 0, max + 2).boxed().toList();
        return new ServiceDemand(
                id, between(0, 1), max, between(0, 2), demand, random.nextBoolean() ? List.of(ownGpu) : List.of());
    }

    private JobDemand job(String id, int maxWidth, int steps) {
        int width = between(1, maxWidth);
        GpuRange range = random.nextBoolean() ? GpuRange.exactly(width) : new GpuRange((width + 1) / 2, width + 1);
        double gpuHours = range.min() * steps * random.nextDouble(0.05, 1.1);
        return new JobDemand(id, between(1, 10), gpuHours, range, between(0, 1) * between(0, steps), List.of());
    }

    private int between(int low, int high) {
        return random.nextInt(low, high + 1);
    }

    private <T> T oneOf(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
