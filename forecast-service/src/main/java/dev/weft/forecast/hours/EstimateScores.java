package dev.weft.forecast.hours;

import dev.weft.contracts.api.ForecastsView;
import dev.weft.contracts.jobs.Estimate;
import dev.weft.contracts.jobs.JobType;
import dev.weft.forecasting.hours.Ending;
import dev.weft.forecasting.hours.Workload;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Repository;

/**
 * Records how accurate the published estimates were. Only succeeded jobs count, since no others show their whole cost.
 */
@Repository
public class EstimateScores {
    /** The limit for each job type. */
    private static final int SCORES_KEPT = 1000;

    private final JdbcTemplate jdbc;

    EstimateScores(JdbcTemplate jdbc) {
        this.jdbc = jdbc;
    }

    void record(List<JobStore.FinishedRun> finishedRuns) {
        List<Object[]> scores = new ArrayList<>();
        for (JobStore.FinishedRun run : finishedRuns) {
            Estimate forecast = run.forecast();
            double used = run.gpuHours();
            if (forecast != null && run.ending() == Ending.SUCCEEDED && used > 0 && isScored(run.workload())) {
                scores.add(new Object[] {
                    run.workload().type(),
                    Math.abs(forecast.p50GpuHours() - used) / used,
                    used <= forecast.p90GpuHours()
                });
            }
        }
        jdbc.batchUpdate("insert into job_score (type, error, covered) values (?, ?, ?)", scores);
    }

    /** The scores are of GPU-hours, so they leave out CPU jobs and fractions, whose histories have other types. */
    private static boolean isScored(Workload job) {
        return Stream.of(JobType.values()).anyMatch(type -> type.wireName().equals(job.type()));
    }

    public List<ForecastsView.Jobs> byType() {
        return Stream.of(JobType.values())
                .map(type -> jdbc.queryForObject(
                        """
                        select count(*), percentile_cont(0.5) within group (order by error), avg(covered::int)::float8
                        from (select * from job_score where type = ? order by position desc limit ?) latest""",
                        (row, number) -> new ForecastsView.Jobs(
                                type, row.getInt(1), row.getObject(2, Double.class), row.getObject(3, Double.class)),
                        type.wireName(),
                        SCORES_KEPT))
                .toList();
    }

    void prune() {
        for (JobType type : JobType.values()) {
            jdbc.update("""
                    delete from job_score where position in
                        (select position from job_score where type = ? order by position desc offset ?)""", type.wireName(), SCORES_KEPT);
        }
    }
}
