package dev.weft.allocator.pool.services;

import dev.weft.contracts.services.ReplicaView.State;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;

/**
 * Decides which replicas to order and which to retire. A ready replica goes only when the rest are enough, and one that is
 * loading is never stopped for being one too many.
 */
final class ScalingStep {
    /** The scheduler has found room for a replica by then, if there is any. */
    private static final Duration NO_ROOM_AFTER = Duration.ofSeconds(5);

    private final RolloutState course;
    private final int wanted;
    private final List<ObservedReplica> all;
    private final BooleanSupplier maySwap;
    private final Instant now;

    /** Those that are not leaving, nor chosen to, in the order in which the pool would like them to go. */
    private final List<ObservedReplica> kept;

    private final List<ObservedReplica> retired = new ArrayList<>();
    private final List<ServiceVersion> orders = new ArrayList<>();

    /**
     * @param maySwap counts a swap, if the cap allows one
     * @param onlyInPlaceOf see {@link ReplicaJobs#fitsOnlyInPlaceOf}
     * @param justFreed whether a replica has ended whose GPUs the scheduler has yet to offer
     */
    ScalingStep(
            RolloutState course,
            int wanted,
            List<ObservedReplica> members,
            BooleanSupplier maySwap,
            BiPredicate<String, String> onlyInPlaceOf,
            boolean justFreed,
            Instant now) {
        this.course = course;
        this.wanted = wanted;
        this.all = members;
        this.maySwap = maySwap;
        this.now = now;
        kept = new ArrayList<>(
                members.stream().filter(member -> !member.isLeaving()).toList());
        retireTheUseless();
        retireTheReplaced();
        retireTheSurplus();
        if (!justFreed) {
            makeRoomForTheRollout();
            makeRoomUnderTheCap(onlyInPlaceOf);
        }
        if (!course.isPaused(now)) {
            orderTheMissing();
            orderTheNextOfTheRollout();
        }
    }

    List<ObservedReplica> retired() {
        return retired;
    }

    List<ServiceVersion> orders() {
        return orders;
    }

    private void retireTheUseless() {
        those(member -> member.isComing() && (member.isDisplaced() || !isWorthStarting(member)))
                .forEach(this::retire);
        int surplus = staying() - wanted - (isRolling() ? 1 : 0);
        for (ObservedReplica queued : outdatedFirst(member -> member.is(State.QUEUED))) {
            if (surplus-- > 0) {
                retire(queued);
            }
        }
    }

    private boolean isWorthStarting(ObservedReplica member) {
        return isOutdated(member)
                ? course.fallback()
                        .filter(version ->
                                version.generation() == member.replica().generation())
                        .isPresent()
                : course.halt() == null;
    }

    /** Of those that serve nobody: the ones on silent hosts, and the outdated ones that a new one has overtaken. */
    private void retireTheReplaced() {
        if (ready() >= wanted) {
            those(member -> member.isDisplaced() && !member.is(State.READY)).forEach(this::retire);
        }
        if (isRolling()) {
            those(member -> isOutdated(member) && !member.isDisplaced() && !member.is(State.READY)).stream()
                    .limit(Math.max(0, staying() - those(this::isNewAndComing).size() - wanted))
                    .forEach(this::retire);
        }
    }

    private void retireTheSurplus() {
        List<ObservedReplica> serving = new ArrayList<>(outdatedFirst(member -> member.is(State.READY)));
        serving.sort(Comparator.comparing(member -> !member.isDisplaced()));
        for (int next = 0; next < serving.size() - wanted && maySwap.getAsBoolean(); next++) {
            retire(serving.get(next));
        }
    }

    /** In a full pool an old replica goes before its successor comes, but never the last that serves. */
    private void makeRoomForTheRollout() {
        List<ObservedReplica> coming = those(this::isNewAndComing);
        if (isRolling()
                && isSettled()
                && ready() > 1
                && !coming.isEmpty()
                && coming.stream().allMatch(member -> findsNoRoom(member, now))) {
            those(member -> isOutdated(member) && member.is(State.READY) && !member.isDisplaced()).stream()
                    .findFirst()
                    .filter(old -> maySwap.getAsBoolean())
                    .ifPresent(this::retire);
        }
    }

    /** Where replicas fill their queue's cap no wait would help, so one goes before its successor, but never the last that serves. */
    private void makeRoomUnderTheCap(BiPredicate<String, String> onlyInPlaceOf) {
        if (ready() <= 1
                || !retired.isEmpty()
                || all.stream()
                        .anyMatch(member -> member.is(State.STARTING)
                                || (member.isLeaving()
                                        && member.isOnReachableHost()))) {
            return;
        }
        those(member -> findsNoRoom(member, now)).stream()
                .limit(1)
                .flatMap(next -> those(old -> old.is(State.READY)
                                && (old.isDisplaced() || (isRolling() && isOutdated(old) && !isOutdated(next)))
                                && onlyInPlaceOf.test(next.id(), old.id()))
                        .stream())
                .findFirst()
                .filter(old -> maySwap.getAsBoolean())
                .ifPresent(this::retire);
    }

    static boolean findsNoRoom(ObservedReplica member, Instant now) {
        return member.is(State.QUEUED)
                && !member.promised()
                && now.isAfter(member.orderedAt().plus(NO_ROOM_AFTER));
    }

    /** Until a replica of the target has been ready, only one is risked, and the version before makes up the rest. */
    private void orderTheMissing() {
        boolean passed = !those(
                        member -> !isOutdated(member) && member.replica().readyAt() != null)
                .isEmpty();
        for (int missing = wanted - staying(); missing > 0 && maySwap.getAsBoolean(); missing--) {
            boolean holdBack = course.halt() != null || (!passed && isTrying());
            orders.add(course.fallback().filter(version -> holdBack).orElse(course.target()));
        }
    }

    private void orderTheNextOfTheRollout() {
        if (isRolling() && isSettled() && !isTrying() && wanted > 0 && staying() == wanted && maySwap.getAsBoolean()) {
            orders.add(course.target());
        }
    }

    private boolean isRolling() {
        return course.halt() == null
                && !those(member -> isOutdated(member) && !member.isDisplaced()).isEmpty();
    }

    private boolean isTrying() {
        return orders.contains(course.target()) || !those(this::isNewAndComing).isEmpty();
    }

    /** Whether the rollout's last step is over. A replica on a silent host cannot be waited for. */
    private boolean isSettled() {
        return retired.isEmpty()
                && all.stream().noneMatch(member -> member.isLeaving() && isOutdated(member) && !member.isDisplaced());
    }

    private boolean isOutdated(ObservedReplica member) {
        return !course.isTarget(member.replica());
    }

    private boolean isNewAndComing(ObservedReplica member) {
        return member.isComing() && !isOutdated(member);
    }

    private int staying() {
        return those(member -> !member.isDisplaced()).size() + orders.size();
    }

    private int ready() {
        return those(member -> member.is(State.READY)).size();
    }

    /** After a failed rollout it is the new ones that go first. */
    private List<ObservedReplica> outdatedFirst(Predicate<ObservedReplica> condition) {
        return those(condition).stream()
                .sorted(Comparator.comparing(member -> isOutdated(member) == (course.halt() != null)))
                .toList();
    }

    private List<ObservedReplica> those(Predicate<ObservedReplica> condition) {
        return kept.stream().filter(condition).toList();
    }

    private void retire(ObservedReplica member) {
        kept.remove(member);
        retired.add(member);
    }
}
