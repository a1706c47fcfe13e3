package dev.weft.scheduling.pool;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A pool's hosts by their ids, and the runs on each. */
public final class Inventory {
    private final NavigableMap<Integer, Host> hosts = new TreeMap<>();
    private final List<List<Run>> runsByHost = new ArrayList<>();
    private final Map<JobId, Run> runs = new LinkedHashMap<>();
    private @Nullable HostSizes sizes;
    private int spotRuns;
    private int cpuRuns;
    private int fractionRuns;
    private boolean contiguous = true;

    /** Returns whether the host is new or has changed its size. */
    boolean put(Host host) {
        while (runsByHost.size() <= host.id()) {
            runsByHost.add(new ArrayList<>());
        }
        Host before = hosts.get(host.id());
        boolean resized = before == null || before.gpus() != host.gpus();
        if (resized) {
            remove(host.id());
        }
        hosts.put(host.id(), host);
        return resized;
    }

    void remove(int host) {
        if (!runsOn(host).isEmpty()) {
            throw new IllegalStateException(host(host).name() + " cannot go or change its size while it has work");
        }
        hosts.remove(host);
        sizes = null;
    }

    void hold(Run run) {
        release(run.job().id());
        runs.put(run.job().id(), run);
        count(run.job(), 1);
        run.block().parts().forEach(part -> runsByHost.get(part.host()).add(run));
    }

    @Nullable
    Run release(JobId id) {
        Run run = runs.remove(id);
        if (run != null) {
            count(run.job(), -1);
            run.block()
                    .parts()
                    .forEach(part -> runsByHost
                            .get(part.host())
                            .removeIf(other -> other.job().id().equals(id)));
        }
        return run;
    }

    private void count(Job job, int more) {
        spotRuns += job.preemptionClass().isSpot() ? more : 0;
        cpuRuns += job.isCpuOnly() ? more : 0;
        fractionRuns += job.isFraction() ? more : 0;
    }

    void setContiguous(boolean value) {
        contiguous = value;
        sizes = null;
    }

    public boolean hasCpuRuns() {
        return cpuRuns > 0;
    }

    public boolean hasFractionRuns() {
        return fractionRuns > 0;
    }

    /** The other runs on the GPU of a fraction. Empty for any other run. */
    public List<Run> sharersOf(Run run) {
        return run.job().isFraction()
                ? runsOn(run.block().parts().get(0).host()).stream()
                        .filter(other -> other.block().equals(run.block())
                                && !other.job().id().equals(run.job().id()))
                        .toList()
                : List.of();
    }

    public boolean hasSpotRuns() {
        return spotRuns > 0;
    }

    /** In the order of their ids. */
    public Collection<Host> hosts() {
        return Collections.unmodifiableCollection(hosts.values());
    }

    public Host host(int id) {
        return requireNonNull(hosts.get(id));
    }

    /** The whole hosts that must be among the job's, because a rank's checkpoint is on each. */
    public Block requiredBy(Needs needs) {
        CheckpointHosts checkpoint = needs.checkpoint();
        return checkpoint == null || !checkpoint.needsEach()
                ? Block.NONE
                : new Block(hosts.values().stream()
                        .filter(host -> checkpoint.readers().contains(host.name()))
                        .map(Host::whole)
                        .toList());
    }

    /**
     * Whether the job could read its checkpoint on the block's hosts. True for an empty block, which a claim may have.
     */
    public boolean canResume(Needs needs, Block block) {
        CheckpointHosts checkpoint = needs.checkpoint();
        return checkpoint == null
                || block.parts().isEmpty()
                || checkpoint.allows(block.parts().stream()
                        .map(part -> host(part.host()).name())
                        .toList());
    }

    /** An id that no host has counts as a host of no GPUs. */
    public HostSizes sizes() {
        if (sizes == null) {
            int[] gpus = new int[runsByHost.size()];
            hosts.values().forEach(host -> gpus[host.id()] = host.gpus());
            sizes = new HostSizes(gpus, contiguous);
        }
        return sizes;
    }

    /** The caller must not change the list. It is not wrapped, because a cycle's innermost loops call this. */
    public List<Run> runsOn(int host) {
        return runsByHost.get(host);
    }

    public @Nullable Run run(JobId id) {
        return runs.get(id);
    }

    public Collection<Run> runs() {
        return Collections.unmodifiableCollection(runs.values());
    }
}
