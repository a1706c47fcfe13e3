package dev.weft.simulation;

import static dev.weft.simulation.SimulatedWorld.SECOND;

import dev.weft.contracts.jobs.JobState;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * Keeps a pool full of small jobs, so that room for a large one never falls free by chance. A workload that ends cannot
 * show starvation, since the large job would start after the last small one.
 */
final class SmallJobStream {
    /** A small job runs for 20 seconds at most, so this is many generations of them. */
    private static final long LONGEST_WAIT = 300 * SECOND;

    private static final int KEPT_WAITING = 6;

    private record Contest(Map<String, Object> small, Map<String, Object> large) {}

    private static final List<Contest> CONTESTS = List.of(
            new Contest(Map.of("gpuFraction", 0.5), Map.of("gpus", SimulatedHost.GPUS)),
            new Contest(Map.of("gpuFraction", 0.5), Map.of("gpuFraction", 0.75)),
            new Contest(Map.of("gpus", 0, "cpus", 2), Map.of("gpus", 0, "cpus", 8)),
            new Contest(Map.of("gpus", 0, "cpus", 2), Map.of("gpus", 1, "cpus", 14)),
            new Contest(Map.of("gpus", 0, "memory", "8G"), Map.of("gpus", 2, "memory", "56G")));

    private final SimulatedWorld world;
    private final SimulatedUsers users;
    private final SimulatedAdmission admission;
    private final Contest contest;
    private final List<String> waiting = new ArrayList<>();

    SmallJobStream(SimulatedWorld world, SimulatedUsers users, SimulatedAdmission admission) {
        this.world = world;
        this.users = users;
        this.admission = admission;
        contest = world.oneOf(CONTESTS);
    }

    void overtakesNoLargeJobForEver() {
        for (int second = 0; second < 10; second++) {
            oneSecond();
        }
        String large = users.submit("large", contest.large());
        long deadline = world.now() + LONGEST_WAIT;
        while (isWaiting(large)) {
            Invariant.NOBODY_STARVES.require(world.now() < deadline, () -> large + " still waits in " + contest);
            oneSecond();
        }
    }

    private void oneSecond() {
        waiting.removeIf(id -> !isWaiting(id));
        while (waiting.size() < KEPT_WAITING) {
            waiting.add(users.submit("small", contest.small()));
        }
        world.pass(SECOND);
    }

    private boolean isWaiting(String id) {
        return admission.state(id).filter(JobState.QUEUED::equals).isPresent();
    }
}
