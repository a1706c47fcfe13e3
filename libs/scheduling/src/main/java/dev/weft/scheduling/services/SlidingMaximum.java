package dev.weft.scheduling.services;

import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;

/** The maximum of the values in a sliding window of time. It keeps only the values that are above all later ones. */
final class SlidingMaximum {
    private record Peak(Instant at, double value) {}

    private final Deque<Peak> falling = new ArrayDeque<>();

    void add(Instant at, double value) {
        while (!falling.isEmpty() && falling.getLast().value() <= value) {
            falling.removeLast();
        }
        falling.add(new Peak(at, value));
    }

    /** Forgets what came before {@code time}. Zero if nothing is left. */
    double since(Instant time) {
        while (!falling.isEmpty() && falling.getFirst().at().isBefore(time)) {
            falling.removeFirst();
        }
        return falling.isEmpty() ? 0 : falling.getFirst().value();
    }
}
