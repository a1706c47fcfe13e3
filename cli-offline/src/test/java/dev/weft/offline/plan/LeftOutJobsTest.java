package dev.weft.offline.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.scheduling.model.GpuRange;
import dev.weft.scheduling.model.Grid;
import dev.weft.scheduling.model.JobDemand;
import dev.weft.scheduling.model.Problem;
import dev.weft.scheduling.model.ServiceDemand;
import java.util.List;
import org.junit.jupiter.api.Test;

class LeftOutJobsTest {
    private static final List<ServiceDemand> CHAT =
            List.of(new ServiceDemand("chat", 1, 3, 3, List.of(1, 3, 1, 1), List.of()));

    @Test
    void aJobThatArrivesTooLateOrFitsNoBlockIsToldSo() {
        JobDemand late = new JobDemand("late", 5, 1, GpuRange.exactly(1), 4, List.of());

        assertThat(reasons(
                        PlanPolicy.FAST, List.of(4, 2, 4), List.of(), late, job("odd", 5, 7, 1), job("six", 5, 6, 1)))
                .containsExactly(
                        "late after_horizon It may not start before step 4, and the last step is 3.",
                        "odd no_such_block It needs 7 GPUs, which is neither part of one host (at most 4) nor whole"
                                + " hosts (10 GPUs in all).");
    }

    @Test
    void wholeHostsAddUpPastSixtyFourGpus() {
        JobDemand[] jobs = {job("all", 9, 191, 4), job("fits", 1, 131, 1), job("odd", 1, 130, 1)};

        assertThat(reasons(PlanPolicy.FAST, List.of(64, 3, 60, 64), List.of(), jobs))
                .satisfiesExactly(
                        reason -> assertThat(reason).startsWith("fits crowded_out"),
                        reason -> assertThat(reason).startsWith("odd no_such_block"));
    }

    @Test
    void aCrowdedOutJobsReasonNamesTheJobsThatTookItsPlace() {
        assertThat(reasons(PlanPolicy.FAST, List.of(2, 2), List.of(), job("minor", 1, 4, 2), job("major", 9, 4, 4)))
                .containsExactly(
                        "minor crowded_out It could run on 4 GPUs for 2 steps from step 0, but that time went to major (p9).");
    }

    @Test
    void aJobTooLongForTheTroughHasTheServicesPeakAsItsReason() {
        assertThat(reasons(PlanPolicy.FAST, List.of(4), CHAT, job("long", 5, 2, 3)))
                .containsExactly(
                        "long no_room It needs 2 GPUs for 3 steps; beside the services and running jobs, such a"
                                + " block lasts 2 steps at most. From step 2 it would keep 2 GPUs past the horizon, where the"
                                + " services' peaks (3) leave 1.");
    }

    @Test
    void fifoAdmitsThatAJobWouldHaveFitted() {
        JobDemand[] jobs = {job("first", 5, 2, 4), job("blocked", 5, 4, 1), job("behind", 5, 1, 1)};

        assertThat(reasons(PlanPolicy.FIFO, List.of(4), List.of(), jobs))
                .last()
                .isEqualTo(
                        "behind passed_over It would fit on 1 GPU for 1 step from step 0, but FIFO keeps to the order"
                                + " of arrival and to the services' reservations.");
    }

    private static JobDemand job(String id, int priority, int gpus, int steps) {
        return new JobDemand(id, priority, gpus * steps, GpuRange.exactly(gpus), 0, List.of());
    }

    private static List<String> reasons(
            PlanPolicy policy, List<Integer> hosts, List<ServiceDemand> services, JobDemand... jobs) {
        Problem problem = new Problem(hosts, 4, 60, 0.9, 8, services, List.of(jobs), List.of());
        PlanPolicy.Result result = policy.plan(problem, new FullModeOptions());
        return LeftOutJobs.explain(problem, result, Grid.of(problem, result.plan())).stream()
                .map(reason -> reason.job() + " " + reason.code() + " " + reason.message())
                .toList();
    }
}
