package dev.weft.executor.container;

import dev.weft.contracts.bus.AssignmentSet.Assignment;
import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.json.Json;
import dev.weft.executor.Job;
import dev.weft.executor.disk.CheckpointStore;
import dev.weft.executor.disk.DataFolder;
import dev.weft.executor.disk.SharedFolders;
import dev.weft.executor.work.Launch;
import dev.weft.executor.work.Secrets;
import dev.weft.executor.work.Share;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.node.ObjectNode;

/** Builds a launch for a test, from a job and changes to its fields. */
final class Work {
    static final long MEMORY_BYTES = 1L << 30;

    private final ObjectNode assignment;
    private Secrets.Values secrets = Secrets.Values.EMPTY;

    private Work(Job job) {
        assignment = Json.MAPPER.valueToTree(job.wanted());
    }

    static Work process(Job job) {
        return new Work(job);
    }

    static Work container(Job job) {
        return new Work(job).spec("image", Podman.IMAGE);
    }

    Work spec(String field, Object value) {
        assignment.withObjectProperty("spec").set(field, Json.MAPPER.valueToTree(value));
        return this;
    }

    Work assigned(String field, Object value) {
        assignment.set(field, Json.MAPPER.valueToTree(value));
        return this;
    }

    Work secretEnv(String name, String value) {
        secrets = new Secrets.Values(Map.of(name, value), secrets.imagePull());
        return this;
    }

    Work pullSecret(String value) {
        secrets = new Secrets.Values(secrets.env(), value);
        return spec("imagePullSecret", "login");
    }

    Assignment assignment() {
        return Json.MAPPER.treeToValue(assignment, Assignment.class);
    }

    AttemptId id() {
        return assignment().id();
    }

    Launch launch(DataFolder data) throws IOException {
        return new Launch(
                Rig.HOST,
                assignment(),
                List.of(0),
                new Share(List.of(0), MEMORY_BYTES),
                secrets,
                new SharedFolders(data, new CheckpointStore(data), Rig.HOST).prepare(assignment(), secrets));
    }
}
