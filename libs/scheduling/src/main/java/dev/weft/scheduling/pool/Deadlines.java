package dev.weft.scheduling.pool;

import static java.util.Objects.requireNonNull;

import dev.weft.scheduling.pool.DeadlinePlan.Stage;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides, for each waiting job with a deadline, whether it yields, keeps its place or is urgent. Identical jobs are
 * planned as one group, so that an array of any size costs as much as one job.
 */
public final class Deadlines {
    /** @param awaited whether a held job needs these to end by {@code due}, in which case they never yield */
    private record Key(WaitingLine.Kind kind, WorkEstimate work, double gpuHoursDone, Instant due, boolean awaited) {}

    private static final class Group {
        final Key key;
        final Map<JobId, Job> jobs = new LinkedHashMap<>();
        DeadlinePlan plan;

        @Nullable
        DeadlineBooking booking;

        Group(Key key, DeadlinePlan plan) {
            this.key = key;
            this.plan = plan;
        }

        Job first() {
            return jobs.values().iterator().next();
        }
    }

    private final Map<Key, Group> groups = new LinkedHashMap<>();
    private final Map<JobId, Group> groupOf = new HashMap<>();
    private Map<JobId, Instant> inherited = Map.of();
    private List<DeadlineBooking> bookings = List.of();
    private List<DeadlineBooking> safeStarts = List.of();
    private boolean afresh;

    /** Null if the pool has changed since the last {@link #advance}. */
    private @Nullable Instant plannedAt;

    /**
     * Returns the job's plan until the next {@link #advance}, or null if it has no deadline. With an unchanged deadline
     * it goes on from the stage that it had {@code before}.
     */
    @Nullable
    DeadlinePlan put(Job job, @Nullable DeadlinePlan before) {
        if (job.finishBy() == null && inherited.isEmpty() && groupOf.isEmpty()) {
            return null;
        }
        Instant due = InheritedDeadlines.due(job, inherited);
        if (due.equals(Instant.MAX)) {
            remove(job.id());
            return null;
        }
        var key = new Key(
                WaitingLine.Kind.of(job), job.work(), job.past().gpuHoursDone(), due, inherited.containsKey(job.id()));
        Group present = groupOf.get(job.id());
        if (present != null && !present.key.equals(key)) {
            remove(job.id());
        }
        Group group = groups.computeIfAbsent(
                key,
                any -> new Group(
                        key,
                        before != null && before.due().equals(due) && before.stage() != Stage.LOST
                                ? before
                                : new DeadlinePlan(Stage.YIELDING, due, 0, 0)));
        group.jobs.put(job.id(), job);
        groupOf.put(job.id(), group);
        return group.plan;
    }

    void remove(JobId id) {
        Group group = groupOf.remove(id);
        if (group != null) {
            group.jobs.remove(id);
            if (group.jobs.isEmpty()) {
                groups.remove(group.key);
            }
        }
    }

    void poolChanged() {
        plannedAt = null;
    }

    /** The hosts or the caps have changed, so a job that was short of room may have time again. */
    void reconsider() {
        afresh = true;
    }

    /**
     * Plans every group again. Short of a {@link #reconsider}, none goes back to an earlier stage, and a claimant never
     * does: the GPUs that it collects would make it look safe, and it would give them up.
     */
    void advance(PoolState pool, Instant now) {
        if (now.equals(plannedAt)) {
            return;
        }
        plannedAt = now;
        inherit(pool, now);
        boolean mayGoBack = afresh;
        afresh = false;
        bookings = List.of();
        safeStarts = List.of();
        if (groups.isEmpty()) {
            return;
        }
        var room = new RoomForecast(pool, now, List.of());
        RoomForecast unclaimed = RoomForecast.withoutClaims(pool, now);
        var starts = new LatestStarts(pool, now, unclaimed);
        Set<Group> claimants = pool.planned().claims().stream()
                .map(claim -> groupOf.get(claim.job()))
                .filter(Objects::nonNull)
                .collect(Collectors.toSet());
        List<Group> planned = new ArrayList<>();
        List<LatestStarts.Demand> demands = new ArrayList<>();
        for (Group group : List.copyOf(groups.values())) {
            Job job = group.first();
            group.booking = null;
            if (starts.isLost(job, group.key.due())) {
                replan(group, Stage.LOST, 0, pool);
            } else if (job.isCpuOnly()) {
                replan(group, Stage.URGENT, 0, pool);
            } else {
                planned.add(group);
                demands.add(new LatestStarts.Demand(
                        job, group.jobs.size(), starts.width(job, group.key.due()), group.key.due()));
            }
        }
        safeStarts = starts.book(demands, SchedulerTuning.YIELDING_QUANTILE);
        List<DeadlineBooking> likely = starts.book(demands, SchedulerTuning.URGENT_QUANTILE);
        for (int index = 0; index < planned.size(); index++) {
            Group group = planned.get(index);
            RoomForecast open = claimants.contains(group) ? unclaimed : room;
            Stage last = mayGoBack && !claimants.contains(group) ? Stage.YIELDING : group.plan.stage();
            Stage stage = Stage.URGENT;
            if (last == Stage.YIELDING && !group.key.awaited() && hasRoom(safeStarts.get(index), open)) {
                stage = Stage.YIELDING;
                group.booking = safeStarts.get(index);
            } else if (last != Stage.URGENT && hasRoom(likely.get(index), open)) {
                stage = Stage.ORDINARY;
                group.booking = likely.get(index);
            }
            replan(group, stage, demands.get(index).width(), pool);
        }
        bookings = planned.stream()
                .map(group -> group.booking)
                .filter(Objects::nonNull)
                .sorted(Comparator.comparing(DeadlineBooking::startBy))
                .toList();
    }

    private static boolean hasRoom(DeadlineBooking booking, RoomForecast room) {
        return room.chanceOfNoRoom(booking) <= SchedulerTuning.DEADLINE_ROOM_RISK;
    }

    private void inherit(PoolState pool, Instant now) {
        Map<JobId, Instant> before = inherited;
        inherited = pool.held().all().isEmpty() ? Map.of() : InheritedDeadlines.of(pool, now);
        if (!inherited.equals(before)) {
            Stream.concat(before.keySet().stream(), inherited.keySet().stream())
                    .filter(id -> !Objects.equals(before.get(id), inherited.get(id)))
                    .map(pool.backlog()::place)
                    .filter(Objects::nonNull)
                    .sorted(Comparator.comparingLong(WaitingLine.Place::arrival))
                    .forEach(place -> pool.enqueue(place.job()));
        }
    }

    private static void replan(Group group, Stage stage, int width, PoolState pool) {
        var plan = new DeadlinePlan(
                stage, group.key.due(), width, pool.queue(group.first().queue()).maxPriority());
        if (!plan.equals(group.plan)) {
            group.plan = plan;
            group.jobs
                    .values()
                    .forEach(job -> pool.backlog()
                            .put(
                                    job,
                                    requireNonNull(pool.backlog().place(job.id()))
                                            .band(),
                                    plan));
        }
    }

    /** Of the groups that are not urgent yet, the earliest start first. As of the last {@link PoolState#advance}. */
    public List<DeadlineBooking> bookings() {
        return bookings;
    }

    /** For each group of GPU jobs whose deadline is not lost, the booking that it has or had while yielding. */
    public List<DeadlineBooking> safeStarts() {
        return safeStarts;
    }

    /** Null unless the job has a deadline and is not urgent yet. */
    public @Nullable DeadlineBooking bookingOf(JobId id) {
        Group group = groupOf.get(id);
        return group == null ? null : group.booking;
    }

    /** The jobs that a booking stands for. */
    public List<JobId> jobsOf(DeadlineBooking booking) {
        return List.copyOf(requireNonNull(groupOf.get(booking.job().id())).jobs.keySet());
    }
}
