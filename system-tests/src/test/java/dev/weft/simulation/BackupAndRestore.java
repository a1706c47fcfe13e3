package dev.weft.simulation;

import static dev.weft.simulation.SimulatedWorld.SECOND;

import dev.weft.contracts.api.RestorePoint;
import java.time.Clock;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.function.Predicate;

/** Takes one backup of the control plane, and some time later replaces the control plane with it. The hosts run on. */
final class BackupAndRestore {
    /**
     * How long a careful admin waits before confirming: enough for every remaining host to send its history after the
     * last fault.
     */
    private static final long CONFIRM_WITHIN = 130 * SECOND;

    private final SimulatedWorld world;
    private final InvariantChecker checker;
    private final SimulatedPoolStore tables;
    private final List<SimulatedHost> hosts;
    private final Clock clock;
    private final List<Restorable> parts;
    private List<Runnable> backup;
    private Instant takenAt;
    private boolean restored;

    /** Something that a backup holds. */
    interface Restorable {
        /** Returns an action that restores its present state. */
        Runnable save();
    }

    BackupAndRestore(
            SimulatedWorld world,
            InvariantChecker checker,
            SimulatedPoolStore tables,
            List<SimulatedHost> hosts,
            Clock clock,
            List<Restorable> parts) {
        this.world = world;
        this.checker = checker;
        this.tables = tables;
        this.hosts = hosts;
        this.clock = clock;
        this.parts = parts;
    }

    void oneSecond(SimulatedUsers users, FaultInjector faultInjector) {
        if (backup == null && world.chance(0.08)) {
            world.trace(() -> "a backup is taken");
            backup = parts.stream().map(Restorable::save).toList();
            takenAt = clock.instant();
        } else if (backup != null && !restored && world.injects(Fault.RESTORE, "the stack")) {
            restored = true;
            backup.forEach(Runnable::run);
            Instant now = Collections.max(List.of(clock.instant(), takenAt, users.latestSubmission()));
            tables.restored(new RestorePoint(takenAt, now, false));
            faultInjector.stopBus(world.seconds(1, 10));
            if (world.chance(0.3)) {
                world.after(world.seconds(0, 20), () -> confirm(host -> true));
            } else {
                confirmPatiently(world.now() + CONFIRM_WITHIN);
            }
        }
    }

    private void confirmPatiently(long deadline) {
        if (world.now() >= deadline || hosts.stream().allMatch(host -> checker.isReplayed(host.name()))) {
            confirm(host -> !host.isUp());
        } else {
            world.after(5 * SECOND, () -> confirmPatiently(deadline));
        }
    }

    /**
     * By confirming, the admin accepts that the work on these hosts may be written off, unless they have sent their
     * history.
     */
    private void confirm(Predicate<SimulatedHost> confirmedWithout) {
        world.trace(() -> "the admin confirms the restore");
        hosts.stream()
                .filter(host -> confirmedWithout.test(host) && !checker.isReplayed(host.name()))
                .forEach(host -> checker.writeOffs().confirmedWithout(host.name()));
        tables.confirm();
    }
}
