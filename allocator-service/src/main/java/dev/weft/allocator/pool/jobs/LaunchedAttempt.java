package dev.weft.allocator.pool.jobs;

import static java.util.Objects.requireNonNull;

import dev.weft.contracts.bus.AssignmentSet;
import dev.weft.contracts.bus.HostReport;
import dev.weft.contracts.bus.SetVersion;
import dev.weft.contracts.jobs.Attempt;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.contracts.jobs.Reason;
import dev.weft.contracts.jobs.Saves;
import dev.weft.contracts.jobs.Telemetry;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An attempt that has been given GPUs, and what each of its hosts has reported. Stored as JSON.
 *
 * @param stopCause set once it is preempted or evicted: the rest of a sentence that starts with "stopped"
 * @param checkpointLoss a message for the owner, if it starts without some of its checkpoint
 * @param stall set once it has been warned for being idle or printing nothing
 */
public record LaunchedAttempt(
        int number,
        Instant assignedAt,
        AssignmentSet.Rendezvous rendezvous,
        AssignmentSet.@Nullable CheckpointSchedule checkpoints,
        @Nullable String stopCause,
        List<Member> members,
        @Nullable String checkpointLoss,
        @Nullable Stall stall) {
    /**
     * The order in which outcomes are blamed for an attempt's end. Times cannot decide that: when one member is stopped
     * or lost the others often crash, and may be seen to end first.
     */
    private static final List<Set<Outcome>> BLAME_ORDER = List.of(
            Set.of(Outcome.SHUT_DOWN, Outcome.TIMED_OUT),
            Set.of(Outcome.PREEMPTED),
            Set.of(Outcome.LOST),
            Set.of(Outcome.LAUNCH_FAILED),
            Set.of(Outcome.FAILED),
            Set.of(Outcome.CANCELLED));

    /**
     * One host's part of the attempt.
     *
     * @param gpus the UUIDs of those that it uses, though an exclusive job holds the whole host
     * @param assignedIn the first assignment set that listed it. A report from before that set says nothing about it.
     * @param telemetry stored only once the part has ended, so that a heartbeat costs no write
     * @param hostLeftAt when its host was taken out of the pool, or the part was found to have ended before a restore.
     *     It holds no GPUs from then on, not even of a host that joins under that name.
     */
    public record Member(
            String host,
            List<String> gpus,
            SetVersion assignedIn,
            @Nullable Instant startedAt,
            @Nullable Saves saves,
            HostReport.@Nullable End end,
            @Nullable Telemetry telemetry,
            @Nullable Instant hostLeftAt) {
        /**
         * Adds what the host reports. A known start or a later save is kept, so a stale report does no harm. {@code
         * correctTime} corrects the host's times.
         */
        public Member after(HostReport.Work work, UnaryOperator<Instant> correctTime) {
            Saves reported = work.saves();
            HostReport.End ended = work.end();
            return new Member(
                    host,
                    gpus,
                    assignedIn,
                    startedAt == null && work.startedAt() != null ? correctTime.apply(work.startedAt()) : startedAt,
                    reported != null && (saves == null || reported.count() > saves.count())
                            ? new Saves(reported.count(), correctTime.apply(reported.lastAt()), reported.lastTook())
                            : saves,
                    ended == null ? null : ended.movedTo(correctTime.apply(ended.at())),
                    ended == null ? null : work.telemetry(),
                    hostLeftAt);
        }

        /** How far the host's start time had to be corrected. Its later times need the same correction. */
        public Duration skew(HostReport.Work work) {
            Instant reported = work.startedAt();
            return startedAt == null || reported == null ? Duration.ZERO : Duration.between(reported, startedAt);
        }

        public Member lost(Instant now, String cause, @Nullable Telemetry last) {
            return ended(new HostReport.End(now, Outcome.LOST, null, cause), last);
        }

        public Member ended(HostReport.End how, @Nullable Telemetry last) {
            return new Member(host, gpus, assignedIn, startedAt, saves, how, last, hostLeftAt);
        }

        public Member on(List<String> uuids) {
            return new Member(host, uuids, assignedIn, startedAt, saves, end, telemetry, hostLeftAt);
        }

        public Member withoutHost(Instant now) {
            return new Member(host, gpus, assignedIn, startedAt, saves, end, telemetry, now);
        }
    }

    public Member on(String host) {
        return members.stream()
                .filter(member -> member.host().equals(host))
                .findFirst()
                .orElseThrow();
    }

    public LaunchedAttempt with(Member changed) {
        return new LaunchedAttempt(
                number,
                assignedAt,
                rendezvous,
                checkpoints,
                stopCause,
                members.stream()
                        .map(member -> member.host().equals(changed.host()) ? judged(changed) : member)
                        .toList(),
                checkpointLoss,
                stall);
    }

    /** Hosts stop a stalled attempt as they do a preempted one, with a save first. For the job it is a failure. */
    private Member judged(Member member) {
        HostReport.End end = member.end();
        Reason stalled = stallStop();
        if (stalled == null || end == null || end.outcome() != Outcome.PREEMPTED) {
            return member;
        }
        return member.ended(
                new HostReport.End(end.at(), Outcome.FAILED, end.exitCode(), endedBy(stalled), null, end.checkpoint()),
                member.telemetry());
    }

    private static String endedBy(Reason stall) {
        return "stopped " + stall.message();
    }

    /** Set once a stop for a stall has ended one of its members. An attempt that failed by itself first has its own cause. */
    Optional<Reason> stallFailure() {
        return Optional.ofNullable(stallStop())
                .map(stop -> new Reason(stop.code(), endedBy(stop)))
                .filter(reason -> members.stream()
                        .anyMatch(member -> member.end() != null
                                && reason.message().equals(member.end().detail())));
    }

    public LaunchedAttempt with(Stall next) {
        return new LaunchedAttempt(
                number, assignedAt, rendezvous, checkpoints, stopCause, members, checkpointLoss, next);
    }

    /** Why it is stopped, if that is for being idle or printing nothing. */
    public @Nullable Reason stallStop() {
        return stall == null ? null : stall.stop();
    }

    public LaunchedAttempt with(AssignmentSet.@Nullable CheckpointSchedule rhythm) {
        return new LaunchedAttempt(number, assignedAt, rendezvous, rhythm, stopCause, members, checkpointLoss, stall);
    }

    public LaunchedAttempt stopped(String cause) {
        return new LaunchedAttempt(number, assignedAt, rendezvous, checkpoints, cause, members, checkpointLoss, stall);
    }

    /** The members whose GPUs it holds. One that has ended keeps them until all have, unless its host leaves. */
    public List<Member> holders() {
        return members.stream().filter(member -> member.hostLeftAt() == null).toList();
    }

    public List<String> hosts() {
        return members.stream().map(Member::host).toList();
    }

    public int width() {
        return members.stream().mapToInt(member -> member.gpus().size()).sum();
    }

    /** In the GPU-hours of its job's estimate, where a CPU job counts as one GPU. */
    int workPerHour() {
        return Math.max(1, width());
    }

    boolean hasStarted() {
        return members.stream().allMatch(member -> member.startedAt() != null || member.end() != null);
    }

    public boolean hasEnded() {
        return members.stream().allMatch(member -> member.end() != null);
    }

    /** The member that decides the attempt's outcome: the one that went wrong, rather than those that followed it. */
    public Optional<Member> failedMember() {
        return BLAME_ORDER.stream()
                .flatMap(outcomes -> members.stream()
                        .filter(member -> member.end() != null
                                && outcomes.contains(member.end().outcome()))
                        .min(Comparator.comparing(
                                member -> requireNonNull(member.end()).at()))
                        .stream())
                .findFirst();
    }

    /**
     * The attempt's saves, where one counts only when its slowest host has finished it. Hosts that have never saved are
     * left out.
     */
    Optional<Saves> saves() {
        return members.stream()
                .flatMap(member -> Stream.ofNullable(member.saves()))
                .reduce((one, other) -> new Saves(
                        Math.min(one.count(), other.count()),
                        Collections.min(List.of(one.lastAt(), other.lastAt())),
                        Collections.max(List.of(one.lastTook(), other.lastTook()))));
    }

    /** The time from the first member's start to the last one's end, or zero until both are known. */
    Duration ran() {
        Attempt attempt = attempt();
        return attempt.startedAt() == null || attempt.endedAt() == null
                ? Duration.ZERO
                : Duration.ofMillis(Math.max(
                        1,
                        Duration.between(attempt.startedAt(), attempt.endedAt()).toMillis()));
    }

    public Attempt attempt() {
        return attempt(host -> Optional.empty(), null);
    }

    /** {@code live} gives the telemetry of a host that is still running its part. */
    public Attempt attempt(Function<String, Optional<Telemetry>> live, @Nullable Duration idleFor) {
        Optional<HostReport.End> end = hasEnded()
                ? Optional.ofNullable(failedMember().orElse(members.get(0)).end())
                : Optional.empty();
        return new Attempt(
                number,
                hosts(),
                members.stream().flatMap(member -> member.gpus().stream()).toList(),
                members.stream()
                        .flatMap(member -> Stream.ofNullable(member.startedAt()))
                        .min(Comparator.naturalOrder())
                        .orElse(null),
                end.flatMap(all -> members.stream()
                                .map(member -> requireNonNull(member.end()).at())
                                .max(Comparator.naturalOrder()))
                        .orElse(null),
                end.map(HostReport.End::exitCode).orElse(null),
                end.map(HostReport.End::outcome).orElse(null),
                Stream.concat(Stream.ofNullable(checkpointLoss), end.map(this::detail).stream())
                        .reduce((loss, ending) -> loss + "; " + ending)
                        .orElse(null),
                checkpoints == null ? null : checkpoints.every(),
                saves().orElse(null),
                members.stream()
                        .flatMap(member -> member.end() == null
                                ? live.apply(member.host()).stream()
                                : Stream.ofNullable(member.telemetry()))
                        .toList(),
                idleFor);
    }

    private @Nullable String detail(HostReport.End end) {
        if (end.outcome() != Outcome.PREEMPTED || stopCause == null) {
            return end.detail();
        }
        return "stopped " + stopCause + (end.detail() == null ? "" : "; " + end.detail());
    }
}
