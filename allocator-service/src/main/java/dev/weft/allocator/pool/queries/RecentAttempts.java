package dev.weft.allocator.pool.queries;

import static java.util.Objects.requireNonNull;

import dev.weft.allocator.pool.hosts.HostRecord;
import dev.weft.allocator.pool.jobs.TrackedJob;
import dev.weft.allocator.pool.records.HostRegistry;
import dev.weft.allocator.pool.records.RecordListener;
import dev.weft.contracts.api.GridView;
import dev.weft.contracts.jobs.Attempt;
import dev.weft.contracts.jobs.JobClass;
import dev.weft.contracts.jobs.Outcome;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The attempts that ended most recently, for the grid. They are not stored, so that a new leader's start does not slow
 * down as history grows.
 */
public final class RecentAttempts implements RecordListener {
    private static final int MAX_ATTEMPTS = 20_000;

    private final Deque<Entry> entries = new ArrayDeque<>();

    /** GPUs are kept by UUID, since adding or deleting a host renumbers those after it. */
    private record Entry(
            String id,
            String name,
            String user,
            JobClass jobClass,
            boolean replica,
            List<String> gpus,
            Instant start,
            Instant end,
            Outcome outcome,
            @Nullable Double gpuFraction) {
        GridView.Ended numbered(Map<String, Integer> numbers) {
            List<Integer> known = gpus.stream()
                    .flatMap(uuid -> Stream.ofNullable(numbers.get(uuid)))
                    .sorted()
                    .toList();
            return new GridView.Ended(id, name, user, jobClass, replica, known, start, end, outcome, gpuFraction);
        }
    }

    @Override
    public void attemptEnded(TrackedJob job) {
        Attempt attempt = requireNonNull(job.launch()).attempt();
        if (attempt.startedAt() == null || attempt.gpus().isEmpty()) {
            return;
        }
        if (entries.size() == MAX_ATTEMPTS) {
            entries.removeFirst();
        }
        entries.addLast(new Entry(
                job.id(),
                job.spec().name(),
                job.submission().user(),
                job.spec().policy().jobClass(),
                job.isReplica(),
                attempt.gpus(),
                attempt.startedAt(),
                requireNonNull(attempt.endedAt()),
                requireNonNull(attempt.outcome()),
                job.spec().resources().gpuFraction()));
    }

    /** Call this between cycles. The supplier may be called while they go on. */
    Supplier<List<GridView.Ended>> within(Duration past, Instant now, HostRegistry hosts) {
        if (past.isZero()) {
            return List::of;
        }
        Instant from = now.minus(past);
        List<Entry> all = List.copyOf(entries);
        List<HostRecord> records =
                hosts.all().stream().map(host -> host.record()).toList();
        return () -> {
            Map<String, Integer> numbers = numbers(records);
            return all.stream()
                    .filter(entry -> !entry.end().isBefore(from))
                    .sorted(Comparator.comparing(Entry::end))
                    .map(entry -> entry.numbered(numbers))
                    .filter(ended -> !ended.gpus().isEmpty())
                    .toList();
        };
    }

    private static Map<String, Integer> numbers(List<HostRecord> hosts) {
        Map<String, Integer> numbers = new HashMap<>();
        int next = 0;
        for (HostRecord host : hosts) {
            for (HostRecord.Gpu gpu : host.gpus()) {
                numbers.put(gpu.uuid(), next++);
            }
        }
        return numbers;
    }
}
