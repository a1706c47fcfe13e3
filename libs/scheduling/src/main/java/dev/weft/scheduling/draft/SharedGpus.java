package dev.weft.scheduling.draft;

import dev.weft.scheduling.pool.Block;
import dev.weft.scheduling.pool.GpuSet;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.Needs;
import dev.weft.scheduling.pool.PreemptionClass;
import dev.weft.scheduling.pool.Run;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** Counts and finds the GPUs that fractions share. To everyone else, such a GPU is one held GPU until all have left it. */
public final class SharedGpus {
    private SharedGpus() {}

    /** The GPUs that these runs hold between them. */
    public static int heldBy(Stream<Run> runs) {
        Set<Block> shared = new HashSet<>();
        return runs.filter(run -> !run.job().isFraction() || shared.add(run.block()))
                .mapToInt(run -> run.block().width())
                .sum();
    }

    /** The GPUs that fall free if these runs leave. */
    public static int freedBy(Stream<Run> runs, Draft draft) {
        if (!draft.hasFractions()) {
            return heldBy(runs);
        }
        List<Run> leaving = runs.toList();
        return heldBy(leaving.stream()
                .filter(run -> !run.job().isFraction() || leaving.containsAll(draft.runsOn(run.block()))));
    }

    public static boolean hasOnlyReplicas(List<Run> runs) {
        return runs.stream().allMatch(SharedGpus::isReplica);
    }

    public static boolean isReplica(Run run) {
        return run.job().preemptionClass() == PreemptionClass.REPLICA;
    }

    /** The GPUs among {@code gpus} that a fraction could join, the fullest first. None is being cleared. */
    public static List<Block> withRoomFor(Job job, GpuSet gpus, Draft draft) {
        Map<Block, Long> taken = new LinkedHashMap<>();
        draft.runsAndStarts()
                .filter(run -> job.mayShareGpuWith(run.job()) && gpus.contains(run.block()))
                .forEach(run -> taken.merge(
                        run.block(), Needs.billionths(run.job().needs().gpuFraction()), Long::sum));
        long most = Needs.WHOLE_GPU - Needs.billionths(job.needs().gpuFraction());
        return taken.entrySet().stream()
                .filter(gpu -> gpu.getValue() <= most && !isBeingCleared(draft.runsOn(gpu.getKey()), draft))
                .sorted(Map.Entry.<Block, Long>comparingByValue().reversed())
                .map(Map.Entry::getKey)
                .toList();
    }

    private static boolean isBeingCleared(List<Run> runs, Draft draft) {
        return runs.stream().allMatch(draft::isStopping)
                || runs.stream()
                        .anyMatch(run -> draft.isStopping(run)
                                && !draft.pool().ending().contains(run.job().id()));
    }

    /**
     * Whether the GPU is part of what is reserved for a service that has no use for the rest of it: a replica stays
     * there, and the services there have all the replicas that they expect to need.
     */
    public static boolean isSpareOfService(Block gpu, Draft draft) {
        List<Run> replicas = draft.runsOn(gpu).stream()
                .filter(run -> isReplica(run) && !draft.isStopping(run))
                .toList();
        return !replicas.isEmpty()
                && replicas.stream()
                        .map(run -> draft.pool().service(run.job().owner().user()))
                        .distinct()
                        .allMatch(service -> service != null
                                && service.peakReplicas(draft.now())
                                        <= draft.staying()
                                                .filter(run -> run.job().isReplicaOf(service))
                                                .count());
    }
}
