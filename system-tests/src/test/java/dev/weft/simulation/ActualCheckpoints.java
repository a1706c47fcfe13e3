package dev.weft.simulation;

import dev.weft.contracts.bus.AssignmentSet.Assignment;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** Knows where each job has really saved, and checks that it resumes there. */
final class ActualCheckpoints {
    /** By job, the latest attempt that has saved, with the storage of each of its ranks that did. */
    private final Map<String, Saved> latest = new HashMap<>();

    private final Set<SimulatedStorage> givenUp = new HashSet<>();
    private boolean resumedFromOwnFolder;

    private record Saved(int attempt, Map<Integer, SimulatedStorage> byRank) {}

    void saved(Assignment work, String host, SimulatedStorage storage) {
        storage.savedJobs.add(work.id().jobId());
        int attempt = work.id().number();
        Saved saved = latest.compute(
                work.id().jobId(),
                (job, old) -> old != null && old.attempt() >= attempt ? old : new Saved(attempt, new HashMap<>()));
        if (saved.attempt() == attempt) {
            saved.byRank().put(work.hosts().indexOf(host), storage);
        }
    }

    /** Its disk was lost, or an admin deleted a host that has it. */
    void giveUp(SimulatedStorage storage) {
        givenUp.add(storage);
    }

    boolean areGivenUp(String job) {
        return givenUp.stream().anyMatch(storage -> storage.savedJobs.contains(job));
    }

    void check(Assignment work, String host, SimulatedStorage storage) {
        String job = work.id().jobId();
        Saved saved = latest.get(job);
        if (saved == null || saved.attempt() >= work.id().number() || areGivenUp(job)) {
            return;
        }
        SimulatedStorage own = saved.byRank().get(work.hosts().indexOf(host));
        Invariant.A_JOB_RESUMES_WHERE_IT_SAVED.require(
                own == null || own == storage,
                () -> work.id() + " starts on " + host + " with " + storage + " after " + saved);
        resumedFromOwnFolder |= own != null && !own.id.equals(Simulation.SHARED_STORAGE);
    }

    boolean anyResumedFromOwnFolder() {
        return resumedFromOwnFolder;
    }
}
