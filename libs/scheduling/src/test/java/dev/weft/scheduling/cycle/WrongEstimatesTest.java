package dev.weft.scheduling.cycle;

import static dev.weft.scheduling.cycle.TestCluster.hosts;
import static dev.weft.scheduling.cycle.TestCluster.job;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.scheduling.pool.Change;
import dev.weft.scheduling.pool.JobId;
import dev.weft.scheduling.pool.PreemptionClass;
import dev.weft.scheduling.pool.Run;
import dev.weft.scheduling.pool.Service;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Three days on 32 GPUs. A service needs 8 at night and 24 from 08:00 to 20:00, beside a steady backlog of on-demand
 * jobs of 1 to 8 hours, of which half have a time limit of twice their length.
 */
class WrongEstimatesTest {
    private static final int STEP_MINUTES = 10;
    private static final int DAY_MINUTES = 24 * 60;
    private static final int MORNING = 8 * 60;
    private static final int EVENING = 20 * 60;

    private final TestCluster cluster = hosts(8, 8, 8, 8);
    private final Map<String, Integer> minutesOf = new HashMap<>();
    private final Deque<String> replicas = new ArrayDeque<>();
    private final Random random = new Random(1);

    @ParameterizedTest
    @CsvSource({"true, 4, 1, 0, 30", "true, 4, 4, 0, 30", "false, 1, 1, 0, 85", "false, 4, 1, 5, 90"})
    void onlyAServiceThatIsNotStrictPaysForEstimatesThatAreTooLow(
            boolean strict, int timesTooLow, int gpusPerReplica, double mostShortfallPercent, double leastLentPercent) {
        double asked = 0;
        double met = 0;
        double trough = 0;
        double lent = 0;
        for (int minute = 0; minute < 3 * DAY_MINUTES; minute += STEP_MINUTES) {
            int ofDay = minute % DAY_MINUTES;
            int demand = ofDay >= MORNING && ofDay < EVENING ? 24 : 8;
            Instant morning = cluster.now.plus(
                    Duration.ofMinutes(demand == 24 ? 0 : Math.floorMod(MORNING - ofDay, DAY_MINUTES)));
            var peak = new Service.Need(morning.plusMillis(1), 24.0 / gpusPerReplica, 0);
            var night = new Service.Need(Instant.EPOCH, 8.0 / gpusPerReplica, 0);
            cluster.pool.apply(new Change.ServiceChanged(new Service(
                    "chat", "default", gpusPerReplica, List.of(night, peak), strict ? 0 : 0.01, 1000, false)));
            scaleTo(demand / gpusPerReplica, gpusPerReplica, minute);
            endDueJobs();
            while (cluster.waiting().stream().filter(minutesOf::containsKey).count() < 30) {
                submit(timesTooLow);
            }
            asked += demand;
            met += held(PreemptionClass.REPLICA);
            trough += 24 - demand;
            lent += demand == 24 ? 0 : Math.max(0, held(PreemptionClass.ON_DEMAND) - 8);
            cluster.now = cluster.now.plus(Duration.ofMinutes(STEP_MINUTES));
        }

        assertThat(100 - 100 * met / asked).isBetween(mostShortfallPercent / 5, mostShortfallPercent);
        assertThat(100 * lent / trough).isGreaterThan(leastLentPercent);
    }

    private void scaleTo(int count, int gpus, int minute) {
        while (replicas.size() > count) {
            cluster.pool.apply(new Change.JobLeft(new JobId(replicas.removeLast())));
        }
        while (replicas.size() < count) {
            replicas.add("replica-" + minute + "-" + replicas.size());
            cluster.submit(job(replicas.getLast(), gpus).as(PreemptionClass.REPLICA));
        }
    }

    private void endDueJobs() {
        cluster.end(cluster.pool.inventory().runs().stream()
                .filter(run -> run.job().preemptionClass() == PreemptionClass.ON_DEMAND)
                .filter(run -> Duration.between(run.startedAt(), cluster.now).toMinutes()
                        >= minutesOf.get(run.job().id().value()))
                .map(run -> run.job().id().value())
                .toArray(String[]::new));
    }

    private void submit(int timesTooLow) {
        String id = "job-" + minutesOf.size();
        int minutes = STEP_MINUTES * (6 + random.nextInt(43));
        var request = job(id, 1 << random.nextInt(3)).minutes((double) minutes / timesTooLow);
        minutesOf.put(id, minutes);
        cluster.submit(random.nextBoolean() ? request.limitMinutes(2 * minutes) : request);
    }

    private int held(PreemptionClass preemptionClass) {
        return cluster.pool.inventory().runs().stream()
                .filter(run -> run.job().preemptionClass() == preemptionClass)
                .mapToInt(Run::width)
                .sum();
    }
}
