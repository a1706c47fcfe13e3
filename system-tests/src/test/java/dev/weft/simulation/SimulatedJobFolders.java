package dev.weft.simulation;

import dev.weft.contracts.bus.AssignmentSet.Assignment;
import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.bus.CheckpointFiles;
import dev.weft.contracts.bus.CheckpointFiles.Presence;
import dev.weft.contracts.bus.CheckpointStorage;
import dev.weft.executor.work.JobFolders;
import dev.weft.executor.work.LaunchPlan;
import dev.weft.executor.work.SecretSource;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * Stands in for a host's checkpoint folder, and for the jobs that are asked to save there. Most of them do so within
 * seconds.
 */
final class SimulatedJobFolders implements JobFolders {
    private static final LaunchPlan.Places NOWHERE = new LaunchPlan.Places(Path.of(""), Path.of(""), Path.of(""));

    private final SimulatedWorld world;
    private final String host;
    private final Clock clock;
    private final SimulatedStorage storage;
    private final SimulatedDriver processes;
    private final Map<AttemptId, Instant> answers = new HashMap<>();

    SimulatedJobFolders(
            SimulatedWorld world, String host, Clock clock, SimulatedStorage storage, SimulatedDriver processes) {
        this.world = world;
        this.host = host;
        this.clock = clock;
        this.storage = storage;
        this.processes = processes;
    }

    /**
     * Unlike a real host, it launches a job even if the checkpoint is missing, so that the allocator alone must prevent
     * that.
     */
    @Override
    public LaunchPlan.Places prepare(Assignment assignment, SecretSource.Values secrets) {
        return NOWHERE;
    }

    @Override
    public CheckpointStorage storage() {
        return new CheckpointStorage(storage.id, false);
    }

    @Override
    public CheckpointFiles filesOf(Assignment assignment) {
        return new CheckpointFiles(
                storage.id, storage.savedJobs.contains(assignment.id().jobId()) ? Presence.SOME : Presence.NONE);
    }

    @Override
    public boolean request(AttemptId id) {
        answers.remove(id);
        if (world.chance(0.9)) {
            world.after(world.seconds(0, 2), () -> {
                if (processes.save(id)) {
                    answers.putIfAbsent(id, clock.instant());
                }
            });
        }
        return true;
    }

    @Override
    public Optional<Instant> answeredAt(AttemptId id) {
        return Optional.ofNullable(answers.get(id));
    }

    @Override
    public void mark(Assignment assignment, PeerSignal mark) {
        storage.markers.add(new SimulatedStorage.Marker(assignment.id(), host, mark));
    }

    @Override
    public boolean markedByAll(Assignment assignment, PeerSignal mark) {
        return assignment.hosts().size() == 1
                || assignment.hosts().stream()
                        .allMatch(peer ->
                                storage.markers.contains(new SimulatedStorage.Marker(assignment.id(), peer, mark)));
    }
}
