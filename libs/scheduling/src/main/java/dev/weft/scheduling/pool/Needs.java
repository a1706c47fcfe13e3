package dev.weft.scheduling.pool;

import dev.weft.scheduling.model.GpuRange;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a job asks of its GPUs and hosts.
 *
 * @param gpuFraction below 1, the part of its one GPU that it uses; its user's other such jobs may have the rest
 * @param exclusive whether it takes whole hosts, however few of their GPUs it uses
 * @param traits what each of its hosts must have
 * @param avoid the names of hosts that it must not run on
 * @param checkpoint null if it has saved nothing, or every host can read what it has saved
 */
public record Needs(
        GpuRange gpus,
        double gpuFraction,
        Resources resources,
        boolean exclusive,
        Set<String> traits,
        Set<String> avoid,
        @Nullable CheckpointHosts checkpoint) {
    public Needs(
            GpuRange gpus,
            double gpuFraction,
            Resources resources,
            boolean exclusive,
            Set<String> traits,
            Set<String> avoid) {
        this(gpus, gpuFraction, resources, exclusive, traits, avoid, null);
    }

    public static Needs of(GpuRange gpus) {
        return new Needs(gpus, 1, Resources.NONE, false, Set.of(), Set.of());
    }

    public boolean accepts(Host host) {
        return host.resources().covers(resources)
                && host.traits().containsAll(traits)
                && !avoid.contains(host.name())
                && (checkpoint == null || checkpoint.accepts(host));
    }

    /** The same needs, for a job that can resume only on those hosts and at those widths. */
    public Needs resuming(CheckpointHosts hosts, GpuRange widths) {
        return new Needs(widths, gpuFraction, resources, exclusive, traits, avoid, hosts);
    }
}
