package dev.weft.scheduling.pool;

import dev.weft.scheduling.model.GpuRange;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a job asks of its GPUs and hosts.
 *
 * @param gpus exactly 0 for a CPU job
 * @param resources what it has named for each of its hosts; zero for what a GPU job leaves to its default share
 * @param gpuFraction below 1, the part of its one GPU that it uses; its user's other such jobs may have the rest
 * @param exclusive whether it takes whole hosts, however few of their GPUs it uses
 * @param traits what each of its hosts must have
 * @param avoid the names of hosts that it must not run on
 * @param checkpoint null if it has saved nothing, or every host can read what it has saved
 * @param serviceOwner for a replica, the user whose other fractions it may share a GPU with
 */
public record Needs(
        GpuRange gpus,
        double gpuFraction,
        Resources resources,
        boolean exclusive,
        Set<String> traits,
        Set<String> avoid,
        @Nullable CheckpointHosts checkpoint,
        @Nullable String serviceOwner) {
    /** Fractions are added up in billionths of a GPU, so that ten of 0.1 fit exactly. */
    public static final long WHOLE_GPU = 1_000_000_000;

    public Needs(
            GpuRange gpus,
            double gpuFraction,
            Resources resources,
            boolean exclusive,
            Set<String> traits,
            Set<String> avoid) {
        this(gpus, gpuFraction, resources, exclusive, traits, avoid, null, null);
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
        return new Needs(widths, gpuFraction, resources, exclusive, traits, avoid, hosts, serviceOwner);
    }

    /** The same needs, for a replica that takes {@code fraction} of a GPU and whose service belongs to {@code user}. */
    public Needs ofReplica(double fraction, @Nullable String user) {
        return new Needs(gpus, fraction, resources, exclusive, traits, avoid, checkpoint, user);
    }

    public boolean isCpuOnly() {
        return gpus.max() == 0;
    }

    public boolean isFraction() {
        return gpuFraction < 1 && !exclusive && gpus.max() == 1;
    }

    /** Whether it needs more of a host than GPUs, so that a free GPU may not be enough. */
    public boolean reservesResources() {
        return exclusive || !resources.equals(Resources.NONE);
    }

    /** Rounded down, so that six sixths fit too. */
    public static long billionths(double fraction) {
        return Math.max(1, (long) (fraction * WHOLE_GPU + 1e-3));
    }

    /** How many runs of this fraction fit on one GPU. */
    public static int perGpu(double fraction) {
        return (int) (WHOLE_GPU / billionths(fraction));
    }
}
