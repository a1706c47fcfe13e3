package dev.weft.contracts.api;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.weft.contracts.jobs.JobClass;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.contracts.services.ReplicaView;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A pool's plan. GPUs are numbered from 0 across {@code hosts}.
 *
 * @param grid a row for each step from {@code start}, and in it a job's or a replica's id, or null, for each GPU. Of
 *     the fractions that share a GPU it names one, and {@code jobs} and {@code services} have them all
 * @param jobs the jobs in the grid, with exact times
 * @param past the attempts and replicas that ended in the time asked for, in the order of their ends
 * @param queued how many jobs wait, planned or not
 * @param cpuJobs the running and planned jobs that hold no GPU
 */
public record GridView(
        String pool,
        Instant start,
        int stepMinutes,
        List<Host> hosts,
        List<List<@Nullable String>> grid,
        List<Job> jobs,
        List<Ended> past,
        List<Claim> claims,
        int queued,
        List<Service> services,
        List<CpuJob> cpuJobs) {

    public GridView {
        // Release 0.1.0 does not send it.
        cpuJobs = requireNonNullElse(cpuJobs, List.of());
    }

    /** Also the default. At this step the grid's 24 rows are the whole horizon. */
    public static final int MAX_STEP_MINUTES = 60;

    /** How far back {@code past} can go. */
    public static final int MAX_PAST_MINUTES = 24 * 60;

    public record Host(String name, int gpus, HostView.State state) {}

    /** {@code end} is a prediction, and so is {@code start} unless the job is {@code running}. */
    public record Job(
            String id,
            String name,
            String user,
            @JsonProperty("class") JobClass jobClass,
            int priority,
            boolean running,
            List<Integer> gpus,
            Instant start,
            Instant end,
            @Nullable Double gpuFraction) {}

    /** Its times are as a {@link Job}'s. It has a {@code host} once it is running. */
    public record CpuJob(
            String id,
            String name,
            String user,
            @JsonProperty("class") JobClass jobClass,
            int priority,
            boolean running,
            @Nullable String host,
            int cpus,
            long memoryBytes,
            Instant start,
            Instant end) {}

    /** One attempt of a job, or a replica, whose {@code name} is then its service's. */
    public record Ended(
            String id,
            String name,
            String user,
            @JsonProperty("class") JobClass jobClass,
            boolean replica,
            List<Integer> gpus,
            Instant start,
            Instant end,
            Outcome outcome,
            @Nullable Double gpuFraction) {}

    /** GPUs that are kept for a blocked job as they fall free. */
    public record Claim(String job, List<Integer> gpus, Instant expectedStart) {}

    /**
     * A service, with a figure in GPUs for each row of the grid.
     *
     * @param planned the replicas that it is expected to start
     * @param demand what it is expected to use, at its busiest in the step
     * @param reserved what jobs that last until then must leave free for it
     */
    public record Service(
            String name,
            int gpusPerReplica,
            boolean strict,
            List<Replica> replicas,
            List<PlannedReplica> planned,
            List<Integer> demand,
            List<Integer> reserved,
            @Nullable Double gpuFraction) {
        public Service {
            // Release 0.1.0 does not send it.
            planned = requireNonNullElse(planned, List.of());
        }
    }

    /** {@code gpus} is empty while it is queued. It has an {@code end} if its service is expected to give it up. */
    public record Replica(
            String id,
            ReplicaView.State state,
            List<Integer> gpus,
            @Nullable Instant end,
            @Nullable Double gpuFraction) {}

    /** Its {@code id} names it in the rows. Unless it is queued already, that has revision 0, and no real replica will have it. */
    public record PlannedReplica(
            String id,
            List<Integer> gpus,
            Instant start,
            @Nullable Instant end) {}
}
