package dev.weft.scheduling.pool;

import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;

/** The GPU time of each queue, or of each user in a queue, with exponential decay, as in Slurm's fair share. */
public final class Usage<K> {
    /** The record of an owner that has been idle for this many half-lives is dropped. */
    private static final double FORGOTTEN_AFTER = 20;

    /** The decayed usage as it was at {@code at}. Stored as JSON. */
    public record DecayedUsage(double gpuHours, Instant at) {}

    private final Map<K, DecayedUsage> marks = new LinkedHashMap<>();
    private final Map<K, Integer> held = new HashMap<>();
    private double halfLifeHours = Double.POSITIVE_INFINITY;

    /** The GPUs that it holds. */
    public int held(K key) {
        return held.getOrDefault(key, 0);
    }

    public double gpuHours(K key, Instant now) {
        DecayedUsage mark = marks.get(key);
        if (mark == null) {
            return 0;
        }
        double hours = Times.hours(mark.at(), now);
        double fading = Math.log(2) * hours / halfLifeHours;
        return mark.gpuHours() * Math.exp(-fading)
                + held(key) * hours * (fading == 0 ? 1 : -Math.expm1(-fading) / fading);
    }

    void hold(K key, int more, Instant now) {
        marks.put(key, new DecayedUsage(gpuHours(key, now), now));
        held.merge(key, more, (before, added) -> before + added == 0 ? null : before + added);
    }

    void setHalfLife(double hours, Instant now) {
        halfLifeHours = hours;
        marks.entrySet()
                .removeIf(mark ->
                        held(mark.getKey()) == 0 && Times.hours(mark.getValue().at(), now) > FORGOTTEN_AFTER * hours);
    }

    /** They change only when a job starts or ends, so the passing of time causes no write to the database. */
    Map<K, DecayedUsage> marks() {
        return marks;
    }
}
