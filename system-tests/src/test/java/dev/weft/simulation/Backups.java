package dev.weft.simulation;

import dev.weft.contracts.api.RestorePoint;
import java.time.Clock;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.function.Predicate;

/** Takes one backup of the control plane, and some time later replaces the control plane with it. The hosts run on. */
final class Backups {
    /** Long enough after the last fault for every host that is left to have told its history. */
    private static final long CONFIRM_WITHIN = 130 * World.SECOND;

    private final World world;
    private final Referee referee;
    private final PoolTables tables;
    private final List<Host> hosts;
    private final Clock clock;
    private final List<Part> parts;
    private List<Runnable> backup;
    private Instant takenAt;
    private boolean restored;

    /** Something that a backup holds. */
    interface Part {
        /** Returns what puts it back as it is now. */
        Runnable save();
    }

    Backups(World world, Referee referee, PoolTables tables, List<Host> hosts, Clock clock, List<Part> parts) {
        this.world = world;
        this.referee = referee;
        this.tables = tables;
        this.hosts = hosts;
        this.clock = clock;
        this.parts = parts;
    }

    void oneSecond(Users users, Weather weather) {
        if (backup == null && world.chance(0.08)) {
            world.note(() -> "a backup is taken");
            backup = parts.stream().map(Part::save).toList();
            takenAt = clock.instant();
        } else if (backup != null && !restored && world.strikes(Fault.RESTORE, "the stack")) {
            restored = true;
            backup.forEach(Runnable::run);
            Instant now = Collections.max(List.of(clock.instant(), takenAt, users.latestSubmission()));
            tables.restored(new RestorePoint(takenAt, now, false));
            weather.stopBus(world.seconds(1, 10));
            if (world.chance(0.3)) {
                world.after(world.seconds(0, 20), () -> confirm(host -> true));
            } else {
                confirmPatiently(world.now() + CONFIRM_WITHIN);
            }
        }
    }

    private void confirmPatiently(long deadline) {
        if (world.now() >= deadline || hosts.stream().allMatch(host -> referee.isInStep(host.name()))) {
            confirm(host -> !host.isUp());
        } else {
            world.after(5 * World.SECOND, () -> confirmPatiently(deadline));
        }
    }

    /** The admin takes on the risk of whatever these hosts may have run, unless they have told. */
    private void confirm(Predicate<Host> overruled) {
        world.note(() -> "the admin confirms the restore");
        hosts.stream()
                .filter(host -> overruled.test(host) && !referee.isInStep(host.name()))
                .forEach(host -> referee.excuses().overruled(host.name()));
        tables.confirm();
    }
}
