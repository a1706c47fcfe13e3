package dev.weft.executor;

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
import dev.weft.contracts.jobs.LaunchSpec;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.contracts.jobs.PolicySpec;
import dev.weft.contracts.jobs.ResourceSpec;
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
public final class TestJob {
    private static final AssignmentSet.Rendezvous RENDEZVOUS = new AssignmentSet.Rendezvous("127.0.0.1", 29500);

    public static final List<String> GPUS =
            PretendGpus.of("host-1", 8).stream().map(Gpu::uuid).toList();

    private final AttemptId id;
    private final List<String> command;
    private final Map<String, String> env = new HashMap<>();
    private List<String> gpus = List.of(GPUS.get(0));
    private List<String> hosts = List.of("host-1");
    private GpuIds gpuIds = GpuIds.UUID;
    private String bundle;
    private String workdir;
    private Duration timeLimit;
    private final Map<String, String> secretEnv = new HashMap<>();
    private Checkpoint checkpoint;
    private AssignmentSet.CheckpointSchedule rhythm;
    private RunAs runAs;
    private Double fraction;
    private Integer cpus;
    private String memory;
    private Submitter submitter = new Submitter("admin", true);

    private TestJob(String id, List<String> command) {
        this.id = new AttemptId(id, 1);
        this.command = command;
    }

    public static TestJob command(String id, String... command) {
        return new TestJob(id, List.of(command));
    }

    public static TestJob shell(String id, String script) {
        return command(id, "sh", "-c", script);
    }

    /** Prints its pid, and exits with the code once {@link TestExecutor#release} is called. */
    public static TestJob held(String id, int exitCode) {
        return shell(id, "echo $$; until [ -e release ]; do sleep 0.02; done; exit " + exitCode);
    }

    public TestJob on(int... indexes) {
        return onGpus(IntStream.of(indexes).mapToObj(GPUS::get).toList());
    }

    public TestJob onGpus(List<String> uuids) {
        gpus = uuids;
        return this;
    }

    public TestJob fraction(double part) {
        fraction = part;
        return this;
    }

    public TestJob cpus(int count) {
        cpus = count;
        return this;
    }

    public TestJob memory(String limit) {
        memory = limit;
        return this;
    }

    public TestJob across(String... names) {
        hosts = List.of(names);
        return this;
    }

    public TestJob env(String name, String value) {
        env.put(name, value);
        return this;
    }

    public TestJob gpuIds(GpuIds ids) {
        gpuIds = ids;
        return this;
    }

    public TestJob bundle(String hash) {
        bundle = hash;
        return this;
    }

    public TestJob workdir(String folder) {
        workdir = folder;
        return this;
    }

    public TestJob timeLimit(Duration limit) {
        timeLimit = limit;
        return this;
    }

    public TestJob secret(String variable) {
        secretEnv.put(variable, "a-secret");
        return this;
    }

    public TestJob as(RunAs user) {
        runAs = user;
        return this;
    }

    /** Submitted by a user who is not an admin, or by an unknown owner if the user is null. */
    public TestJob of(String user) {
        submitter = user == null ? null : new Submitter(user, false);
        return this;
    }

    public TestJob cooperative(String signal, Duration grace) {
        checkpoint = new Checkpoint(Checkpoint.Mode.COOPERATIVE, signal, null, grace);
        return this;
    }

    public TestJob savingEvery(Duration interval) {
        rhythm = new AssignmentSet.CheckpointSchedule(Instant.now(), interval);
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
                submitter,
                null);
    }

    public Assignment resuming(CheckpointFiles files) {
        return new Assignment(id, spec(), gpus, hosts, RENDEZVOUS, runAs, rhythm, null, null, files, submitter, null);
    }

    public Assignment unwanted() {
        return assignment(Outcome.CANCELLED);
    }

    private Assignment assignment(Outcome stop) {
        return new Assignment(id, spec(), gpus, hosts, RENDEZVOUS, runAs, rhythm, stop, null, null, submitter, null);
    }

    private JobSpec spec() {
        return new JobSpec(
                "test",
                JobType.TRAINING,
                "default",
                List.of(),
                Map.of(),
                Map.of(),
                new LaunchSpec(null, null, command, bundle, workdir, env, secretEnv, List.of(), gpuIds),
                new ResourceSpec(GpuRequest.exactly(gpus.size()), Isolation.SHARED, null, fraction, cpus, memory),
                new PolicySpec(5, JobClass.ON_DEMAND, checkpoint, timeLimit, 0, null, null, null, null, true),
                List.of());
    }
}
