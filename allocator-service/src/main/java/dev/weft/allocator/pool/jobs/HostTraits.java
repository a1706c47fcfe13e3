package dev.weft.allocator.pool.jobs;

import dev.weft.contracts.bus.HostCapacity;
import dev.weft.contracts.jobs.DriverKind;
import dev.weft.contracts.jobs.JobSpec;
import dev.weft.contracts.jobs.Reason;
import dev.weft.contracts.jobs.ResourceSpec;
import dev.weft.scheduling.pool.Host;
import dev.weft.scheduling.pool.Needs;
import java.util.Collection;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/** What a job needs of a host beside GPUs, cores and memory. The scheduler quotes a trait as "runs TRAIT jobs". */
public final class HostTraits {
    public static final String CURRENT_EXECUTOR = "an upgraded executor's";

    /** The host has a spare port. Work that holds no whole GPU needs one, since it has no GPU's port. */
    public static final String SPARE_PORT = "more CPU or fraction";

    private HostTraits() {}

    static Set<String> neededBy(JobSpec spec) {
        Set<String> traits = new HashSet<>();
        traits.add(DriverKind.of(spec).wireName());
        if (needsCurrentExecutor(spec)) {
            traits.add(CURRENT_EXECUTOR);
        }
        if (!spec.resources().holdsWholeGpus()) {
            traits.add(SPARE_PORT);
        }
        return Set.copyOf(traits);
    }

    /** The reason for a job's wait if it needs one of these two traits, and none of the pool's hosts has it. */
    public static Optional<Reason> lackedByAll(Needs needs, Collection<Host> hosts) {
        Predicate<String> lacked = trait -> !hosts.isEmpty()
                && needs.traits().contains(trait)
                && hosts.stream().noneMatch(host -> host.traits().contains(trait));
        if (lacked.test(CURRENT_EXECUTOR)) {
            return Optional.of(new Reason(
                    "no_suitable_host",
                    "it needs an upgraded executor, and every host of the pool still runs an old one"));
        } else if (lacked.test(SPARE_PORT)) {
            return Optional.of(new Reason(
                    "hosts_full",
                    "it needs a spare port, and each host runs " + HostCapacity.SPARE_PORTS
                            + " jobs or has yet to stop work that was given up"));
        }
        return Optional.empty();
    }

    /** The executor of release 0.1.0 skips the fields that it does not know, and would run such a job wrongly. */
    private static boolean needsCurrentExecutor(JobSpec spec) {
        ResourceSpec resources = spec.resources();
        return !resources.holdsWholeGpus()
                || resources.cpus() != null
                || resources.memory() != null
                || spec.launch().bundle() != null
                || !spec.ports().isEmpty();
    }
}
