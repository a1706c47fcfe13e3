package dev.weft.simulator.replay;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** How many GPUs a baseline keeps for the service at each second. They are always the cluster's first. */
final class PeakReservation {
    private static final int ROWS_IN_A_DAY = (int) (Duration.ofDays(1).toSeconds() / Demand.ROW_SECONDS);

    /** The count from each second on. It begins at second 0, and the last count is 0. */
    private final NavigableMap<Long, Integer> counts = new TreeMap<>();

    private PeakReservation(@Nullable Demand service, int rowsInAPeriod) {
        counts.put(0L, 0);
        if (service == null) {
            return;
        }
        int before = 0;
        for (int first = 0; first < service.rows(); first += rowsInAPeriod) {
            int peak = IntStream.range(first, Math.min(service.rows(), first + rowsInAPeriod))
                    .map(service::replicas)
                    .max()
                    .orElseThrow();
            // Further replicas start early, so that they are warm when their period begins.
            counts.put(Math.max(0, first * Demand.ROW_SECONDS - (peak > before ? Demand.WARM_UP_SECONDS : 0)), peak);
            before = peak;
        }
        counts.put(service.end(), 0);
    }

    static PeakReservation ofWholeFile(@Nullable Demand service) {
        return new PeakReservation(service, service == null ? 1 : service.rows());
    }

    /** Days are counted from the traffic's first row. */
    static PeakReservation ofEachDay(@Nullable Demand service) {
        return new PeakReservation(service, ROWS_IN_A_DAY);
    }

    /** The most that is reserved at any second from {@code from} until just before {@code to}. */
    int maxBetween(long from, long to) {
        int most = 0;
        for (int count :
                counts.subMap(requireNonNull(counts.floorKey(from)), to).values()) {
            most = Math.max(most, count);
        }
        return most;
    }

    /** {@link Long#MAX_VALUE} once the service has ended. */
    long nextChange(long after) {
        Long next = counts.higherKey(after);
        return next == null ? Long.MAX_VALUE : next;
    }

    /** A replica for each unbroken time that a GPU is reserved, in the order of their starts. */
    List<ReplaySchedule.Replica> replicas() {
        List<ReplaySchedule.Replica> replicas = new ArrayList<>();
        Deque<Long> starts = new ArrayDeque<>();
        counts.forEach((second, count) -> {
            while (starts.size() < count) {
                starts.push(second);
            }
            while (starts.size() > count) {
                long start = starts.pop();
                replicas.add(new ReplaySchedule.Replica(start, second, starts.size()));
            }
        });
        replicas.sort(
                Comparator.comparingLong(ReplaySchedule.Replica::start).thenComparingInt(ReplaySchedule.Replica::gpu));
        return replicas;
    }
}
