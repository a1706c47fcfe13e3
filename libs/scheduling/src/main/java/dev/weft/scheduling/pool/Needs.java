package dev.weft.scheduling.pool;

import dev.weft.scheduling.model.GpuRange;
import java.util.Set;

/**
 * What a job asks of its GPUs and hosts.
 *
 * @param gpuFraction below 1, the part of its one GPU that it uses; its user's other such jobs may have the rest
 * @param exclusive whether it takes whole hosts, however few of their GPUs it uses
 * @param traits what each of its hosts must have
 * @param avoid the names of hosts that it must not run on
 */
public record Needs(
        GpuRange gpus,
        double gpuFraction,
        Resources resources,
        boolean exclusive,
        Set<String> traits,
        Set<String> avoid) {

    public static Needs of(GpuRange gpus) {
        return new Needs(gpus, 1, Resources.NONE, false, Set.of(), Set.of());
    }

    public boolean accepts(Host host) {
        return host.resources().covers(resources) && host.traits().containsAll(traits) && !avoid.contains(host.name());
    }
}
