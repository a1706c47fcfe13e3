package dev.weft.executor;

import dev.weft.contracts.jobs.LaunchSpec;
import dev.weft.contracts.jobs.PolicySpec;
import dev.weft.contracts.jobs.ResourceSpec;
import dev.weft.contracts.bus.AssignmentSet;
import dev.weft.contracts.bus.AssignmentSet.Assignment;
import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.bus.CheckpointFiles;
import dev.weft.contracts.bus.HostReport.Gpu;
import dev.weft.contracts.jobs.Checkpoint;
import dev.weft.contracts.jobs.GpuIds;
import dev.weft.contracts.jobs.GpuRequest;
import dev.weft.contracts.jobs.Isolation;
import dev.weft.contracts.jobs.JobClass;
import dev.weft.contracts.jobs.JobSpec;
import dev.weft.contracts.jobs.JobType;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.contracts.jobs.RunAs;
import dev.weft.contracts.jobs.Submitter;
import dev.weft.executor.gpus.PretendGpus;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Builds an assignment for a test. */
public final class Job {
    private static final AssignmentSet.Rendezvous RENDEZVOUS = new AssignmentSet.Rendezvous("127.0.0.1", 29500);

    public static final List<String> GPUS =
            PretendGpus.of("host-1", 8).stream().map(Gpu::uuid).toList();

    private final AttemptId id;
    private final List<String> command;
    private final Map<String, String> env = new HashMap<>();
    private List<String> gpus = List.of(GPUS.get(0));
    private List<String> hosts = List.of("host-1");
    private GpuIds gpuIds = GpuIds.UUID;
    private String workdir;
    private Duration timeLimit;
    private final Map<String, String> secretEnv = new HashMap<>();
    private Checkpoint checkpoint;
    private AssignmentSet.Rhythm rhythm;
    private RunAs runAs;
    private Submitter submitter = new Submitter("admin", true);

    private Job(String id, List<String> command) {
        this.id = new AttemptId(id, 1);
        this.command = command;
    }

    public static Job command(String id, String... command) {
        return new Job(id, List.of(command));
    }

    public static Job shell(String id, String script) {
        return command(id, "sh", "-c", script);
    }

    /** Prints its pid, and exits with the code once {@link TestExecutor#release} is called. */
    public static Job held(String id, int exitCode) {
        return shell(id, "echo $$; until [ -e release ]; do sleep 0.02; done; exit " + exitCode);
    }

    public Job on(int... indexes) {
        return onGpus(IntStream.of(indexes).mapToObj(GPUS::get).toList());
    }

    public Job onGpus(List<String> uuids) {
        gpus = uuids;
        return this;
    }

    public Job across(String... names) {
        hosts = List.of(names);
        return this;
    }

    public Job env(String name, String value) {
        env.put(name, value);
        return this;
    }

    public Job gpuIds(GpuIds ids) {
        gpuIds = ids;
        return this;
    }

    public Job workdir(String folder) {
        workdir = folder;
        return this;
    }

    public Job timeLimit(Duration limit) {
        timeLimit = limit;
        return this;
    }

    public Job secret(String variable) {
        secretEnv.put(variable, "a-secret");
        return this;
    }

    public Job as(RunAs user) {
        runAs = user;
        return this;
    }

    /** Of a user who is no admin, or with no word of its owner if that is null. */
    public Job of(String user) {
        submitter = user == null ? null : new Submitter(user, false);
        return this;
    }

    public Job cooperative(String signal, Duration grace) {
        checkpoint = new Checkpoint(Checkpoint.Mode.COOPERATIVE, signal, null, grace);
        return this;
    }

    public Job savingEvery(Duration interval) {
        rhythm = new AssignmentSet.Rhythm(Instant.now(), interval);
        return this;
    }

    public Assignment preempted() {
        return assignment(Outcome.PREEMPTED);
    }

    public AttemptId id() {
        return id;
    }

    public Assignment wanted() {
        return assignment(null);
    }

    public Assignment serving(int port, String healthPath) {
        return new Assignment(
                id,
                spec(),
                gpus,
                hosts,
                new AssignmentSet.Rendezvous("127.0.0.1", port),
                runAs,
                null,
                null,
                new AssignmentSet.Serving("chat", healthPath),
                null,
                submitter);
    }

    public Assignment resuming(CheckpointFiles files) {
        return new Assignment(id, spec(), gpus, hosts, RENDEZVOUS, runAs, rhythm, null, null, files, submitter);
    }

    public Assignment unwanted() {
        return assignment(Outcome.CANCELLED);
    }

    private Assignment assignment(Outcome stop) {
        return new Assignment(id, spec(), gpus, hosts, RENDEZVOUS, runAs, rhythm, stop, null, null, submitter);
    }

    private JobSpec spec() {
        return new JobSpec("test", JobType.TRAINING, "default", Map.of(), Map.of(),
                new LaunchSpec(null, null, command, workdir, env, secretEnv, List.of(), gpuIds),
                new ResourceSpec(GpuRequest.exactly(gpus.size()), Isolation.SHARED, null),
                new PolicySpec(5, JobClass.ON_DEMAND, checkpoint, timeLimit, 0));
    }
}
