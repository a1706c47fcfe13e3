package dev.weft.simulator.scenario;

import dev.weft.scheduling.model.GpuRange;
import dev.weft.scheduling.model.JobDemand;
import dev.weft.scheduling.model.Problem;
import dev.weft.scheduling.model.ServiceDemand;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/** Draws scenarios like the examples: a day of hourly steps, services with a daily peak, and a mix of jobs. */
public final class ScenarioGenerator {
    private static final int STEPS = 24;
    private static final int HOST_GPUS = 8;
    private static final int GPUS_PER_SERVICE = 64;

    /** A kind of cluster, and how busy it is. */
    public enum Family {
        ONE_HOST(7, 16),
        TWO_HOSTS(12, 20),
        SMALL_HOSTS(12, 20),
        UNEVEN_HOSTS(12, 20),
        INHERITED(12, 20),
        QUIET_64(25, 35),
        CONTENDED_64(60, 90);

        private final int fewestJobs;
        private final int mostJobs;

        Family(int fewestJobs, int mostJobs) {
            this.fewestJobs = fewestJobs;
            this.mostJobs = mostJobs;
        }

        private List<Integer> hosts() {
            return switch (this) {
                case ONE_HOST -> List.of(8);
                case TWO_HOSTS, INHERITED -> List.of(8, 8);
                case SMALL_HOSTS -> List.of(4, 4, 4, 4);
                case UNEVEN_HOSTS -> List.of(8, 4, 2, 2);
                case QUIET_64, CONTENDED_64 -> Collections.nCopies(8, 8);
            };
        }
    }

    private final Random random;
    private final List<Integer> hosts;
    private final int gpus;

    private ScenarioGenerator(List<Integer> hosts, long seed) {
        // Random's sequence is the same on every JDK, but starts similarly for neighbouring seeds, so the seed is
        // scrambled.
        random = new Random(new SplittableRandom(seed).nextLong());
        this.hosts = hosts;
        gpus = hosts.stream().mapToInt(Integer::intValue).sum();
    }

    /** The same family and seed always give the same scenario. */
    public static Scenario of(Family family, long seed) {
        List<Family> families = List.of(Family.values());
        var generator = new ScenarioGenerator(family.hosts(), seed * families.size() + families.indexOf(family));
        int jobs = generator.between(family.fewestJobs, family.mostJobs);
        boolean inherits = family == Family.INHERITED || generator.random.nextInt(4) == 0;
        return new Scenario(family + "-" + seed, generator.draw(jobs, inherits));
    }

    /** Hosts of 8 GPUs, and a smaller one for any rest. */
    public static Scenario ofSize(int gpus, int jobs, long seed) {
        List<Integer> hosts = new ArrayList<>(Collections.nCopies(gpus / HOST_GPUS, HOST_GPUS));
        if (gpus % HOST_GPUS > 0) {
            hosts.add(gpus % HOST_GPUS);
        }
        return new Scenario(gpus + "x" + jobs, new ScenarioGenerator(List.copyOf(hosts), seed).draw(jobs, false));
    }

    private Problem draw(int jobCount, boolean inherits) {
        double trainingShare = 0.3 + 0.35 * random.nextDouble();
        boolean onePriority = jobCount < 100 && random.nextInt(8) == 0;
        List<JobDemand> jobs = new ArrayList<>(inherits ? inheritedJobs() : List.of());
        while (jobs.size() < jobCount) {
            jobs.add(job("job-" + jobs.size(), onePriority ? 5 : between(1, 10), trainingShare));
        }
        jobs.sort(Comparator.comparingInt(JobDemand::earliestStep));
        return new Problem(hosts, STEPS, 60, 0.97, between(5, 10), services(inherits), List.copyOf(jobs), List.of());
    }

    private JobDemand job(String id, int priority, double trainingShare) {
        int earliest = random.nextInt(5) < 3 ? 0 : between(1, STEPS / 2);
        boolean training = random.nextDouble() < trainingShare;
        int min = 1 << between(0, training ? (gpus >= 32 ? 3 : 2) : 1);
        int max = Math.max(min, Math.min(gpus, min << between(0, 2)));
        int hours = training ? between(3, random.nextInt(6) == 0 ? 36 : 16) : between(1, 7);
        return new JobDemand(id, priority, min * hours, new GpuRange(min, max), earliest, List.of());
    }

    /** On the first half of the GPUs, with gaps between them. */
    private List<JobDemand> inheritedJobs() {
        List<JobDemand> jobs = new ArrayList<>();
        for (int first = 0; first < gpus / 2; first += 4) {
            int width = 1 << between(0, 2);
            int from = first + width * random.nextInt(4 / width);
            List<Integer> block = IntStream.range(from, from + width).boxed().toList();
            jobs.add(new JobDemand(
                    "old-" + first, between(1, 10), width * between(1, 14), GpuRange.exactly(width), 0, block));
        }
        return jobs;
    }

    /** Their peaks add up to between a quarter and a half of the GPUs, or three quarters of one idle host. */
    private List<ServiceDemand> services(boolean inherits) {
        int count = Math.min(gpus / 4, Math.max(between(1, gpus >= 16 ? 3 : 2), Math.min(64, gpus / GPUS_PER_SERVICE)));
        int left = between(gpus / 4, gpus <= HOST_GPUS && !inherits ? gpus * 3 / 4 : gpus / 2);
        List<ServiceDemand> services = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            int peak = i == count - 1 ? left : (left + count - i - 1) / (count - i);
            left -= peak;
            boolean running = inherits && random.nextBoolean();
            List<Integer> held = running ? List.of(gpus - 1 - i * (gpus / 2 / count)) : List.of();
            services.add(new ServiceDemand("service-" + i, 1, peak, 1 + peak / 13, demand(peak, running), held));
        }
        return List.copyOf(services);
    }

    /** A bell curve with one peak in the day. */
    private List<Integer> demand(int peak, boolean fromOne) {
        double noon = between(10, 17);
        double spread = 3 + 2.5 * random.nextDouble();
        return IntStream.range(0, STEPS)
                .map(step -> (int) Math.round(peak * Math.exp(-0.5 * Math.pow((step - noon) / spread, 2))))
                .map(need -> Math.max(fromOne ? 1 : Math.max(1, peak / 6), need))
                .boxed()
                .toList();
    }

    private int between(int low, int high) {
        return low + random.nextInt(high - low + 1);
    }
}
