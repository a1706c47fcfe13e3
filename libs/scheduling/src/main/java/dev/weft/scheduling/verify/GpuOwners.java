package dev.weft.scheduling.verify;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Which job or service has each GPU when. It keeps intervals, so the cost of a check does not grow with the horizon.
 */
final class GpuOwners {
    private record Interval(
            String owner, long from, long to, @Nullable Interval previous) {}

    private final @Nullable Interval[] latest;

    GpuOwners(int gpus) {
        latest = new Interval[gpus];
    }

    void add(String owner, int gpu, long from, long to) {
        Optional<String> other = ownerDuring(gpu, from, to);
        if (other.isPresent()) {
            throw Rule.ONE_OWNER.broken(owner + " and " + other.get() + " both hold GPU " + gpu);
        }
        latest[gpu] = new Interval(owner, from, to, latest[gpu]);
    }

    Optional<String> ownerDuring(int gpu, long from, long to) {
        for (Interval interval = latest[gpu]; interval != null; interval = interval.previous()) {
            if (Math.max(from, interval.from()) < Math.min(to, interval.to())) {
                return Optional.of(interval.owner());
            }
        }
        return Optional.empty();
    }
}
