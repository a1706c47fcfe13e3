package dev.weft.simulation;

import dev.weft.contracts.bus.AttemptId;
import dev.weft.executor.work.JobFolders;
import java.util.HashSet;
import java.util.Set;

/** Stands in for a checkpoint folder, which is one host's or is shared by several. */
final class SimulatedStorage {
    final String id;
    final Set<String> savedJobs = new HashSet<>();
    final Set<Marker> markers = new HashSet<>();

    /** A file that one host leaves for the others. */
    record Marker(AttemptId attempt, String host, JobFolders.PeerSignal mark) {}

    SimulatedStorage(String id) {
        this.id = id;
    }

    @Override
    public String toString() {
        return id;
    }
}
