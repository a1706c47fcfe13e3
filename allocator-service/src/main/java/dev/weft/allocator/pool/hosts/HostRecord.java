package dev.weft.allocator.pool.hosts;

import dev.weft.contracts.bus.HostCapacity;
import dev.weft.contracts.bus.HostRegistered;
import dev.weft.contracts.bus.HostReport;
import dev.weft.contracts.bus.SetVersion;
import dev.weft.contracts.jobs.DriverKind;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What is stored of a host, as JSON.
 *
 * @param rank its id, by which the scheduler's stored claims and promises name it. A new host takes the lowest that is
 *     free
 * @param gpus a GPU keeps its index here even when one before it disappears
 * @param version the version of the latest assignment set that was written for it
 * @param heardAt the time of a recent report, at most {@link #HEARD_WITHIN} before the latest
 * @param historyTakenUp the time of the latest restore, once the host's history has been replayed after it
 */
public record HostRecord(
        String name,
        int rank,
        Executor executor,
        List<Gpu> gpus,
        Contact contact,
        HostUpkeep upkeep,
        SetVersion version,
        @Nullable Instant heardAt,
        @Nullable Instant historyTakenUp) {
    /** A time that a host reports is not believed if it is further than this from any time that it could be. */
    public static final Duration MAX_CLOCK_SKEW = Duration.ofHours(1);

    /** How stale {@code heardAt} may be. Storing the time of every report would cost a write for each heartbeat. */
    public static final Duration HEARD_WITHIN = Duration.ofMinutes(5);

    /** What the host's executor last said of itself. */
    public record Executor(
            String journalId,
            String url,
            String address,
            int firstPort,
            Set<DriverKind> drivers,
            boolean pretend,
            @Nullable String storage,
            @Nullable String gateway,
            @Nullable HostCapacity capacity) {
        public static Executor of(HostReport report) {
            return new Executor(
                    report.journalId(),
                    report.url(),
                    report.address(),
                    report.firstPort(),
                    report.drivers(),
                    report.pretend(),
                    report.storage() == null ? null : report.storage().id(),
                    report.gateway(),
                    report.capacity());
        }
    }

    /** A GPU is not {@code present} once the host has stopped reporting it. */
    public record Gpu(String uuid, String model, boolean present) {}

    /** Whether the host reports, and if not, what its silence is put down to. */
    public enum Contact {
        REACHABLE,
        /** It is silent, but its gateway has not been known to work for long enough to blame the host. */
        CUT_OFF,
        UNREACHABLE,
        /** It fell silent together with most of its pool, so it keeps its work until it returns or is deleted. */
        AWAITED,
        LOST
    }

    public static HostRecord of(HostReport first, int rank) {
        return new HostRecord(
                        first.host(),
                        rank,
                        Executor.of(first),
                        List.of(),
                        Contact.REACHABLE,
                        HostUpkeep.NONE,
                        SetVersion.NONE,
                        null,
                        null)
                .after(first, true);
    }

    public @Nullable String gpuModel() {
        return gpus.isEmpty() ? null : gpus.get(0).model();
    }

    public HostRegistered registration(String pool) {
        return new HostRegistered(name, pool, gpus.size(), gpuModel(), executor.url(), version, executor.capacity());
    }

    /** For a silent host whose work is not going to be given up, the reason why not. */
    public Optional<String> whyWorkIsKept() {
        return switch (contact) {
            case CUT_OFF -> Optional.of("its gateway has been out, so it keeps its work");
            case AWAITED ->
                Optional.of(
                        "it fell silent with most of its pool, so it keeps its work until it returns or an admin deletes it");
            case REACHABLE, UNREACHABLE, LOST -> Optional.empty();
        };
    }

    public boolean reachable() {
        return contact == Contact.REACHABLE;
    }

    public HostRecord with(SetVersion next) {
        return new HostRecord(name, rank, executor, gpus, contact, upkeep, next, heardAt, historyTakenUp);
    }

    public HostRecord with(Contact now) {
        return new HostRecord(name, rank, executor, gpus, now, upkeep, version, heardAt, historyTakenUp);
    }

    public HostRecord with(HostUpkeep now) {
        return new HostRecord(name, rank, executor, gpus, contact, now, version, heardAt, historyTakenUp);
    }

    public HostRecord withHistoryTakenUp(@Nullable Instant restore) {
        return new HostRecord(name, rank, executor, gpus, contact, upkeep, version, heardAt, restore);
    }

    public HostRecord withReportAt(Instant now) {
        return heardAt != null && Duration.between(heardAt, now).abs().compareTo(HEARD_WITHIN) < 0
                ? this
                : new HostRecord(name, rank, executor, gpus, contact, upkeep, version, now, historyTakenUp);
    }

    /**
     * The record after this report. New GPUs are accepted only while the host is idle, since they change the indexes of
     * the others.
     */
    public HostRecord after(HostReport report, boolean idle) {
        Set<String> reported = report.gpus().stream().map(HostReport.Gpu::uuid).collect(Collectors.toSet());
        boolean gpusChanged =
                report.pretend() || !gpus.stream().map(Gpu::uuid).toList().containsAll(reported);
        List<Gpu> now = idle && gpusChanged
                ? report.gpus().stream()
                        .map(gpu -> new Gpu(gpu.uuid(), gpu.model(), true))
                        .toList()
                : gpus.stream()
                        .map(gpu -> new Gpu(gpu.uuid(), gpu.model(), reported.contains(gpu.uuid())))
                        .toList();
        return new HostRecord(
                name, rank, Executor.of(report), now, Contact.REACHABLE, upkeep, version, heardAt, historyTakenUp);
    }

    /** A bit mask of the indexes of the GPUs with these UUIDs. */
    public long mask(Collection<String> uuids) {
        long mask = 0;
        for (int gpu = 0; gpu < gpus.size(); gpu++) {
            mask |= uuids.contains(gpus.get(gpu).uuid()) ? 1L << gpu : 0;
        }
        return mask;
    }
}
