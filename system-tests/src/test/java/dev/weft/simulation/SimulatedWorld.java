package dev.weft.simulation;

import dev.weft.contracts.json.Json;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** The simulation's clock, event queue and random numbers. Times and delays are milliseconds of true time. */
final class SimulatedWorld {
    static final long SECOND = 1000;

    private static final Instant START = Instant.parse("2030-01-01T11:59:00Z");

    /** Only some seeds pass their values through JSON, since that doubles the time of a run. */
    private static final int JSON_EVERY_NTH_SEED = 10;

    private record Event(long at, long order, Runnable action) {}

    private final PriorityQueue<Event> events =
            new PriorityQueue<>(Comparator.comparingLong(Event::at).thenComparingLong(Event::order));
    private final SplittableRandom random;
    private final Consumer<String> trace;
    private final Set<Fault> possible = EnumSet.noneOf(Fault.class);
    private final Set<Fault> injected = EnumSet.noneOf(Fault.class);
    private final boolean throughJson;
    private long now;
    private long scheduled;

    /** {@code trace} may be null. */
    SimulatedWorld(long seed, Consumer<String> trace) {
        this.random = new SplittableRandom(seed);
        this.trace = trace;
        throughJson = seed % JSON_EVERY_NTH_SEED == 0;
    }

    long now() {
        return now;
    }

    Instant trueTime() {
        return START.plusMillis(now);
    }

    void after(long delay, Runnable action) {
        events.add(new Event(now + delay, scheduled++, action));
    }

    void pass(long time) {
        long end = now + time;
        while (!events.isEmpty() && events.peek().at() <= end) {
            Event event = events.remove();
            now = event.at();
            event.action().run();
        }
        now = end;
    }

    /**
     * Switches on about half of the faults. With all at once little work would get done, and rare orders of events
     * would never come up.
     */
    void startFaults() {
        EnumSet.allOf(Fault.class).stream().filter(fault -> chance(0.5)).forEach(possible::add);
        trace(() -> "faults start: " + possible);
    }

    void stopFaults() {
        possible.clear();
        trace(() -> "faults stop");
    }

    boolean injects(Fault fault, String target) {
        if (!possible.contains(fault) || !chance(fault.probability)) {
            return false;
        }
        injected.add(fault);
        trace(() -> fault + " at " + target);
        return true;
    }

    boolean isEnabledOrInjected(Fault fault) {
        return possible.contains(fault) || injected.contains(fault);
    }

    Set<Fault> injected() {
        return injected;
    }

    boolean chance(double probability) {
        return random.nextDouble() < probability;
    }

    /** Both ends are included. */
    long between(long least, long most) {
        return random.nextLong(least, most + 1);
    }

    long seconds(long least, long most) {
        return between(least * SECOND, most * SECOND);
    }

    /** The delay of a message when nothing is wrong. */
    long latency() {
        return between(1, 150);
    }

    <T> T oneOf(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    /** The value as it comes back from a topic, a table or a file. */
    <T> T stored(T value, Class<T> type) {
        return throughJson ? Json.read(Json.write(value), type) : value;
    }

    void trace(Supplier<String> line) {
        if (trace != null) {
            trace.accept(String.format(Locale.ROOT, "%9.3f %s", now / (double) SECOND, line.get()));
        }
    }

    /** One machine's time of day. */
    final class WallClock extends Clock {
        private long error;

        void jump(long by) {
            error += by;
        }

        @Override
        public Instant instant() {
            return START.plusMillis(now + error);
        }

        @Override
        public ZoneId getZone() {
            return ZoneOffset.UTC;
        }

        @Override
        public Clock withZone(ZoneId zone) {
            throw new UnsupportedOperationException();
        }
    }
}
