package dev.weft.executor.work;

import static java.util.Objects.requireNonNull;

import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.bus.HostReport.Gpu;
import dev.weft.contracts.bus.HostReport.Work;
import dev.weft.contracts.jobs.Telemetry;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Collections;
import java.util.DoubleSummaryStatistics;
import java.util.HashMap;
import java.util.IntSummaryStatistics;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Aggregates one host's GPU readings by attempt. The totals are kept only in memory, so a reading costs no disk write.
 */
public final class TelemetryCollector {
    /** A GPU is listed as idle by its mean utilization, after enough readings for a job to have finished loading. */
    private static final int READINGS_BEFORE_IDLE = 30;

    /** Keeps a report small when a long job shares its host with thousands of short ones. */
    private static final int MAX_NEIGHBOURS = 32;

    private final String host;
    private final InstantSource clock;
    private final Instant startedAt;
    private final Map<AttemptId, Meter> meters = new HashMap<>();

    public TelemetryCollector(String host, InstantSource clock) {
        this.host = host;
        this.clock = clock;
        this.startedAt = clock.instant();
    }

    /** Records which jobs run beside each other, and forgets the attempts that have left the host. */
    public synchronized void follow(List<Work> attempts) {
        meters.keySet().retainAll(attempts.stream().map(Work::id).toList());
        List<Work> running = attempts.stream().filter(TelemetryCollector::runs).toList();
        for (Work work : running) {
            Set<String> neighbours = meters.computeIfAbsent(work.id(), id -> meterFor(work)).neighbours;
            for (Work other : running) {
                if (!other.id().jobId().equals(work.id().jobId()) && neighbours.size() < MAX_NEIGHBOURS) {
                    neighbours.add(other.id().jobId());
                }
            }
        }
        for (Work work : attempts) {
            Meter meter = meters.get(work.id());
            if (meter != null && work.end() != null) {
                meter.activity.finish(work.end().at());
            }
        }
    }

    /** The time before this executor started is left out, since an earlier one may have counted it. */
    private Meter meterFor(Work work) {
        return new Meter(new ActivityMeter(Collections.max(List.of(startedAt, requireNonNull(work.startedAt())))));
    }

    public synchronized void noteSave(AttemptId id, PeriodicSave save) {
        Meter meter = meters.get(id);
        if (meter != null) {
            meter.activity.noteSave(save);
        }
    }

    /** {@code size} is that of a running attempt's log, or empty if the log may lack some of what it printed. */
    public synchronized void readLog(AttemptId id, OptionalLong size) {
        Meter meter = meters.get(id);
        if (meter != null) {
            meter.activity.readLog(size, clock.instant());
        }
    }

    /** {@code fractions} has the MiB that each fraction holds, which replaces the figure for its whole GPU. */
    public synchronized void read(List<Work> attempts, List<Gpu> gpus, Map<AttemptId, OptionalInt> fractions) {
        for (Work work : attempts) {
            Meter meter = meters.get(work.id());
            if (meter != null && runs(work)) {
                List<Gpu> own = gpus.stream()
                        .filter(gpu -> work.gpus().contains(gpu.uuid()))
                        .toList();
                meter.activity.readGpus(meter.add(own), work.gpus().size(), clock.instant());
                if (fractions.containsKey(work.id())) {
                    fractions.getOrDefault(work.id(), OptionalInt.empty()).ifPresent(meter.memory);
                } else {
                    Meter.known(own, Gpu::memoryUsedMib).forEach(meter.memory::accept);
                }
            }
        }
    }

    public synchronized Work withTelemetry(Work work) {
        Meter meter = meters.get(work.id());
        return meter == null
                ? work
                : new Work(
                                work.id(),
                                work.gpus(),
                                work.startedAt(),
                                work.end(),
                                work.progress(),
                                work.saves(),
                                meter.telemetry(host, work.gpus(), clock.instant()))
                        .enforcing(work.timeLimit());
    }

    private static boolean runs(Work work) {
        return work.startedAt() != null && work.end() == null;
    }

    private static final class Meter {
        private final Set<String> neighbours = new LinkedHashSet<>();
        private final Map<String, IntSummaryStatistics> utilizationByGpu = new HashMap<>();
        private final DoubleSummaryStatistics utilization = new DoubleSummaryStatistics();
        private final IntSummaryStatistics memory = new IntSummaryStatistics();
        private final DoubleSummaryStatistics power = new DoubleSummaryStatistics();
        private final DoubleSummaryStatistics throttled = new DoubleSummaryStatistics();
        private final ActivityMeter activity;
        private @Nullable Integer latest;

        Meter(ActivityMeter activity) {
            this.activity = activity;
        }

        /** Returns the utilizations that are known. */
        IntSummaryStatistics add(List<Gpu> gpus) {
            IntSummaryStatistics now = new IntSummaryStatistics();
            for (Gpu gpu : gpus) {
                Integer percent = gpu.utilizationPercent();
                if (percent != null) {
                    now.accept(percent);
                    utilization.accept(percent);
                    utilizationByGpu
                            .computeIfAbsent(gpu.uuid(), uuid -> new IntSummaryStatistics())
                            .accept(percent);
                }
            }
            latest = now.getCount() == 0 ? null : (int) Math.round(now.getAverage());
            List<Double> watts = known(gpus, Gpu::powerWatts);
            if (!watts.isEmpty() && watts.size() == gpus.size()) {
                power.accept(watts.stream().mapToDouble(Double::doubleValue).sum());
            }
            List<Boolean> slowed = known(gpus, Gpu::throttled);
            if (!slowed.isEmpty()) {
                throttled.accept(slowed.contains(true) ? 100 : 0);
            }
            return now;
        }

        Telemetry telemetry(String host, List<String> gpus, Instant now) {
            return new Telemetry(
                    host,
                    latest,
                    mean(utilization),
                    memory.getCount() == 0 ? null : memory.getMax(),
                    mean(power),
                    mean(throttled),
                    gpus.stream().filter(this::isIdle).toList(),
                    List.copyOf(neighbours),
                    activity.idleFor(now),
                    activity.noOutputFor(now),
                    activity.gpuTime());
        }

        private boolean isIdle(String gpu) {
            IntSummaryStatistics use = utilizationByGpu.get(gpu);
            return use != null
                    && use.getCount() >= READINGS_BEFORE_IDLE
                    && use.getAverage() < ActivityMeter.IDLE_PERCENT;
        }

        private static <T> List<T> known(List<Gpu> gpus, Function<Gpu, @Nullable T> reading) {
            return gpus.stream().map(reading).filter(Objects::nonNull).toList();
        }

        private static @Nullable Double mean(DoubleSummaryStatistics readings) {
            return readings.getCount() == 0 ? null : Math.round(readings.getAverage() * 10) / 10.0;
        }
    }
}
