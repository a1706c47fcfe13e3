package dev.weft.allocator.pool.services;

import dev.weft.contracts.services.ReplicaView.State;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.BiPredicate;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;

/**
 * Decides, for one cycle, which replicas of a service to order and which to retire. A ready replica is retired only
 * when the rest are enough, and one that is starting is never stopped merely for being surplus.
 */
final class ScalingStep {
    /** A replica that is still queued after this long is taken to have found no free GPUs. */
    private static final Duration NO_ROOM_AFTER = Duration.ofSeconds(5);

    private final RolloutState rollout;
    private final int wanted;
    private final List<ObservedReplica> all;
    private final BooleanSupplier takeSwapIfAllowed;
    private final Instant now;

    /** The replicas that are not being retired, with those first whose GPUs are most useful to the pool. */
    private final List<ObservedReplica> kept;

    private final List<ObservedReplica> retired = new ArrayList<>();
    private final List<ServiceVersion> orders = new ArrayList<>();

    /**
     * @param takeSwapIfAllowed says whether {@code maxSwap} allows one more start or stop, and if so counts it
     * @param onlyInPlaceOf see {@link ReplicaJobs#fitsOnlyInPlaceOf}
     * @param justFreed whether a replica has just ended, so that the scheduler has yet to reuse its GPUs
     */
    ScalingStep(
            RolloutState rollout,
            int wanted,
            List<ObservedReplica> current,
            BooleanSupplier takeSwapIfAllowed,
            BiPredicate<String, String> onlyInPlaceOf,
            boolean justFreed,
            Instant now) {
        this.rollout = rollout;
        this.wanted = wanted;
        this.all = current;
        this.takeSwapIfAllowed = takeSwapIfAllowed;
        this.now = now;
        kept = new ArrayList<>(
                current.stream().filter(observed -> !observed.isLeaving()).toList());
        retireUnneededPending();
        retireReplaced();
        retireSurplus();
        if (!justFreed) {
            makeRoomForRollout();
            makeRoomUnderCap(onlyInPlaceOf);
            retireEvicted(onlyInPlaceOf);
        }
        if (!rollout.isPaused(now)) {
            orderMissing();
            orderNextOfRollout();
        }
    }

    List<ObservedReplica> retired() {
        return retired;
    }

    List<ServiceVersion> orders() {
        return orders;
    }

    private void retireUnneededPending() {
        keptWhere(observed -> observed.isQueuedOrStarting() && (observed.isDisplaced() || !isWorthStarting(observed)))
                .forEach(this::retire);
        int surplus = staying() - wanted - (isRolling() ? 1 : 0);
        for (ObservedReplica queued : outdatedFirst(observed -> observed.is(State.QUEUED))) {
            if (surplus-- > 0) {
                retire(queued);
            }
        }
    }

    private boolean isWorthStarting(ObservedReplica observed) {
        return isOutdated(observed)
                ? rollout.fallback()
                        .filter(version ->
                                version.generation() == observed.replica().generation())
                        .isPresent()
                : rollout.halt() == null;
    }

    /**
     * Retires replicas that are not ready and have been replaced: those on silent or draining hosts, and outdated ones.
     */
    private void retireReplaced() {
        if (ready() >= wanted) {
            keptWhere(observed -> observed.isDisplaced() && !observed.is(State.READY))
                    .forEach(this::retire);
        }
        if (isRolling()) {
            keptWhere(observed -> isOutdated(observed) && !observed.isDisplaced() && !observed.is(State.READY)).stream()
                    .limit(Math.max(
                            0, staying() - keptWhere(this::isNewAndPending).size() - wanted))
                    .forEach(this::retire);
        }
    }

    private void retireSurplus() {
        List<ObservedReplica> serving = new ArrayList<>(outdatedFirst(observed -> observed.is(State.READY)));
        serving.sort(Comparator.comparing(observed -> !observed.isDisplaced()));
        for (int next = 0; next < serving.size() - wanted && takeSwapIfAllowed.getAsBoolean(); next++) {
            retire(serving.get(next));
        }
    }

    /**
     * If the pool is full, retires an old replica before its successor has started, but never the last one that is
     * ready.
     */
    private void makeRoomForRollout() {
        List<ObservedReplica> coming = keptWhere(this::isNewAndPending);
        if (isRolling()
                && isSettled()
                && ready() > 1
                && !coming.isEmpty()
                && coming.stream().allMatch(observed -> findsNoRoom(observed, now))) {
            keptWhere(observed -> isOutdated(observed) && observed.is(State.READY) && !observed.isDisplaced()).stream()
                    .findFirst()
                    .filter(old -> takeSwapIfAllowed.getAsBoolean())
                    .ifPresent(this::retire);
        }
    }

    /**
     * If replicas fill their queue's cap, waiting cannot help. So one is retired before its successor has started, but
     * never the last one that is ready.
     */
    private void makeRoomUnderCap(BiPredicate<String, String> onlyInPlaceOf) {
        if (ready() > 1 && !isAnyLeaving() && all.stream().noneMatch(observed -> observed.is(State.STARTING))) {
            inTheWayUnderCap(onlyInPlaceOf)
                    .filter(old -> takeSwapIfAllowed.getAsBoolean())
                    .ifPresent(this::retire);
        }
    }

    /** A ready replica that is due to be replaced, and whose successor would start if it left. */
    private Optional<ObservedReplica> inTheWayUnderCap(BiPredicate<String, String> onlyInPlaceOf) {
        return keptWhere(observed -> findsNoRoom(observed, now)).stream()
                .limit(1)
                .flatMap(next -> keptWhere(old -> old.is(State.READY)
                                && (old.isDisplaced() || (isRolling() && isOutdated(old) && !isOutdated(next)))
                                && onlyInPlaceOf.test(next.id(), old.id()))
                        .stream())
                .findFirst();
    }

    private boolean isAnyLeaving() {
        return !retired.isEmpty()
                || all.stream().anyMatch(observed -> observed.isLeaving() && observed.isOnReachableHost());
    }

    /**
     * A replica on a host that must be emptied waits for the successors that can start, but not for room that may never
     * come. It then goes even if it is the last. If only the queue's cap is in the way, several replicas move one at a
     * time, as for any drain.
     */
    private void retireEvicted(BiPredicate<String, String> onlyInPlaceOf) {
        List<ObservedReplica> successors = keptWhere(ObservedReplica::isQueuedOrStarting);
        List<ObservedReplica> evicted = keptWhere(observed -> observed.isEvicted(now));
        if (evicted.isEmpty()
                || successors.isEmpty()
                || !successors.stream().allMatch(observed -> findsNoRoom(observed, now))) {
            return;
        }
        boolean canTakeTurns = ready() > 1 || isAnyLeaving();
        if (!canTakeTurns || inTheWayUnderCap(onlyInPlaceOf).isEmpty()) {
            evicted.forEach(this::retire);
        }
    }

    static boolean findsNoRoom(ObservedReplica observed, Instant now) {
        return observed.is(State.QUEUED)
                && !observed.promised()
                && now.isAfter(observed.orderedAt().plus(NO_ROOM_AFTER));
    }

    /**
     * Until a replica of the target version has been ready, only one is tried, and the rest are ordered in the previous
     * version.
     */
    private void orderMissing() {
        boolean passed = !keptWhere(
                        observed -> !isOutdated(observed) && observed.replica().readyAt() != null)
                .isEmpty();
        for (int missing = wanted - staying(); missing > 0 && takeSwapIfAllowed.getAsBoolean(); missing--) {
            boolean holdBack = rollout.halt() != null || (!passed && isTargetPending());
            orders.add(rollout.fallback().filter(version -> holdBack).orElse(rollout.target()));
        }
    }

    private void orderNextOfRollout() {
        if (isRolling()
                && isSettled()
                && !isTargetPending()
                && wanted > 0
                && staying() == wanted
                && takeSwapIfAllowed.getAsBoolean()) {
            orders.add(rollout.target());
        }
    }

    private boolean isRolling() {
        return rollout.halt() == null
                && !keptWhere(observed -> isOutdated(observed) && !observed.isDisplaced())
                        .isEmpty();
    }

    private boolean isTargetPending() {
        return orders.contains(rollout.target())
                || !keptWhere(this::isNewAndPending).isEmpty();
    }

    /** Whether the rollout's last step is over. A replica on a silent host cannot be waited for. */
    private boolean isSettled() {
        return retired.isEmpty()
                && all.stream()
                        .noneMatch(observed -> observed.isLeaving() && isOutdated(observed) && !observed.isDisplaced());
    }

    private boolean isOutdated(ObservedReplica observed) {
        return !rollout.isTarget(observed.replica());
    }

    private boolean isNewAndPending(ObservedReplica observed) {
        return observed.isQueuedOrStarting() && !isOutdated(observed);
    }

    private int staying() {
        return keptWhere(observed -> !observed.isDisplaced()).size() + orders.size();
    }

    private int ready() {
        return keptWhere(observed -> observed.is(State.READY)).size();
    }

    /** Outdated replicas come first, except after a failed rollout, when the new ones do. */
    private List<ObservedReplica> outdatedFirst(Predicate<ObservedReplica> condition) {
        return keptWhere(condition).stream()
                .sorted(Comparator.comparing(observed -> isOutdated(observed) == (rollout.halt() != null)))
                .toList();
    }

    private List<ObservedReplica> keptWhere(Predicate<ObservedReplica> condition) {
        return kept.stream().filter(condition).toList();
    }

    private void retire(ObservedReplica observed) {
        kept.remove(observed);
        retired.add(observed);
    }
}
