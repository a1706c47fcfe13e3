package dev.weft.executor.container;

import dev.weft.contracts.bus.AssignmentSet.Assignment;
import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.json.Json;
import dev.weft.executor.TestJob;
import dev.weft.executor.disk.CheckpointStore;
import dev.weft.executor.disk.DiskJobFolders;
import dev.weft.executor.disk.ExecutorFolders;
import dev.weft.executor.work.LaunchPlan;
import dev.weft.executor.work.ResourceShare;
import dev.weft.executor.work.SecretSource;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.node.ObjectNode;

/** Builds a launch for a test, from a job and changes to its fields. */
final class TestLaunch {
    static final long MEMORY_BYTES = 1L << 30;

    private final ObjectNode assignment;
    private long shareBytes = MEMORY_BYTES;
    private SecretSource.Values secrets = SecretSource.Values.EMPTY;

    private TestLaunch(TestJob job) {
        assignment = Json.MAPPER.valueToTree(job.wanted());
    }

    static TestLaunch process(TestJob job) {
        return new TestLaunch(job);
    }

    static TestLaunch container(TestJob job) {
        return new TestLaunch(job).spec("image", TestEngine.IMAGE);
    }

    TestLaunch spec(String field, Object value) {
        assignment.withObjectProperty("spec").set(field, Json.MAPPER.valueToTree(value));
        return this;
    }

    TestLaunch assigned(String field, Object value) {
        assignment.set(field, Json.MAPPER.valueToTree(value));
        return this;
    }

    TestLaunch share(long bytes) {
        shareBytes = bytes;
        return this;
    }

    TestLaunch secretEnv(String name, String value) {
        secrets = new SecretSource.Values(Map.of(name, value), secrets.imagePull());
        return this;
    }

    TestLaunch pullSecret(String value) {
        secrets = new SecretSource.Values(secrets.env(), value);
        return spec("imagePullSecret", "login");
    }

    Assignment assignment() {
        return Json.MAPPER.treeToValue(assignment, Assignment.class);
    }

    AttemptId id() {
        return assignment().id();
    }

    LaunchPlan launch(ExecutorFolders data) throws IOException {
        return new LaunchPlan(
                DriverFixture.HOST,
                assignment(),
                List.of(0),
                new ResourceShare(List.of(0), shareBytes, MEMORY_BYTES, null),
                secrets,
                new DiskJobFolders(data, new CheckpointStore(data), DriverFixture.HOST).prepare(assignment(), secrets));
    }
}
