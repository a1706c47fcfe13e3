package dev.weft.allocator.pool.hosts;

import dev.weft.allocator.backoff.BackOff;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A host's drain or launch fault, either of which keeps new work off it even though it is reachable. Stored as JSON.
 *
 * @param strikes how often a fault has taken it out of use since its last successful launch
 */
public record HostUpkeep(@Nullable Drain drain, @Nullable Fault fault, int strikes) {
    public static final HostUpkeep NONE = new HostUpkeep(null, null, 0);

    private static final BackOff FAULT_BACK_OFF = new BackOff(Duration.ofMinutes(1), Duration.ofHours(1));

    /** An admin's order that the host be out of use from {@code at}. */
    public record Drain(
            Instant at, @Nullable String reason, @Nullable Boolean evict) {}

    /** Whether the host has a drain that makes all work leave, now or later. */
    public boolean evicts() {
        return drain != null && Boolean.TRUE.equals(drain.evict());
    }

    public boolean isEvicting(Instant now) {
        return drain != null && evicts() && !now.isBefore(drain.at());
    }

    /** A launch that failed by the host's fault. The host is tried again at {@code until}. */
    public record Fault(String error, Instant until) {}

    public HostUpkeep with(Drain wanted) {
        return new HostUpkeep(wanted, fault, strikes);
    }

    /** Launches that were sent together fail together, and count as one. */
    public HostUpkeep failedLaunch(String error, Instant now) {
        return fault != null
                ? this
                : new HostUpkeep(drain, new Fault(error, now.plus(FAULT_BACK_OFF.after(strikes + 1))), strikes + 1);
    }

    public HostUpkeep launched() {
        return fault != null ? this : new HostUpkeep(drain, null, 0);
    }

    public HostUpkeep at(Instant now) {
        return fault == null || now.isBefore(fault.until()) ? this : new HostUpkeep(drain, null, strikes);
    }
}
