package dev.weft.scheduling.services;

import dev.weft.scheduling.pool.JobId;
import dev.weft.scheduling.pool.PlannedStart;
import dev.weft.scheduling.pool.PoolState;
import dev.weft.scheduling.pool.Run;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Which replicas a shrinking service gives up. */
public final class ScaleDownOrder {
    private ScaleDownOrder() {}

    /**
     * The order in which to stop these replicas. Those that have not started go first, then those whose GPUs the plan
     * needs soonest, then those that share their GPU with the fewest, and then those of the hosts with the fewest, so that whole hosts fall free.
     */
    public static List<JobId> inOrder(Collection<JobId> replicas, PoolState pool) {
        Map<Integer, List<Run>> byHost = new TreeMap<>();
        List<JobId> order = new ArrayList<>();
        for (JobId replica : replicas) {
            Run run = pool.inventory().run(replica);
            if (run == null) {
                order.add(replica);
            } else {
                byHost.computeIfAbsent(run.block().parts().get(0).host(), host -> new ArrayList<>())
                        .add(run);
            }
        }
        List<Run> running = byHost.values().stream()
                .sorted(Comparator.comparingInt(List::size))
                .flatMap(List::stream)
                .sorted(Comparator.comparingInt(
                        run -> pool.inventory().sharersOf(run).size()))
                .collect(Collectors.toList());
        Stream.concat(
                        pool.planned().plan().stream()
                                .filter(PlannedStart::firm)
                                .flatMap(start -> running.stream()
                                        .filter(run -> start.block().overlaps(run.block()))),
                        running.stream())
                .map(run -> run.job().id())
                .distinct()
                .forEach(order::add);
        return order;
    }
}
