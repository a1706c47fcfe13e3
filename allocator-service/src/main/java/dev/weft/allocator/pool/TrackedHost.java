package dev.weft.allocator.pool;

import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.bus.HostReport;
import dev.weft.contracts.jobs.DriverKind;
import dev.weft.scheduling.pool.Host;
import dev.weft.scheduling.pool.Resources;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A host's record, with what this leader has heard from it. The latter is not stored: the next report restores it. */
final class TrackedHost {
    HostRecord record;

    /** The attempts in its set, by their job's id. */
    final Map<String, AttemptId> attempts = new TreeMap<>();

    @Nullable
    HostReport report;

    @Nullable
    Instant lastSeen;

    @Nullable
    Rival rival;

    ToldHistory history = new ToldHistory();

    /** These four count only time during which the allocator was caught up. */
    Duration silence = Duration.ZERO;

    /** The part of its silence during which the way to it was known to work. */
    Duration ownSilence = Duration.ZERO;

    Duration sinceSetWasSent = Duration.ZERO;

    /** For how long it has had a set to apply, and has applied none. */
    Duration lag = Duration.ZERO;

    /** It gets no work until it has applied another set. */
    boolean behind;

    /**
     * Another executor that reports under this host's name, and is ignored.
     *
     * @param overlapped whether the host's own executor has reported since, so that this one is not its successor
     */
    record Rival(String journalId, String url, Instant lastSeen, boolean overlapped) {}

    TrackedHost(HostRecord record) {
        this.record = record;
    }

    int id() {
        return record.rank();
    }

    String name() {
        return record.name();
    }

    /** Whether its reports come through a gateway. */
    boolean isJoined() {
        return record.executor().gateway() != null;
    }

    Optional<HostReport.Work> work(AttemptId id) {
        return Stream.ofNullable(report)
                .flatMap(latest -> latest.attempts().stream())
                .filter(work -> work.id().equals(id))
                .findFirst();
    }

    /** Every launch needs the checkpoint folder, so such a host could start nothing. */
    boolean storageHangs() {
        return report != null && report.storage() != null && report.storage().hangs();
    }

    /** The host as the scheduler sees it. Faulty GPUs, and those on which unwanted work still runs, are out of use. */
    Host scheduled(boolean barred) {
        Set<String> usable = record.gpus().stream()
                .filter(HostRecord.Gpu::present)
                .map(HostRecord.Gpu::uuid)
                .collect(Collectors.toCollection(HashSet::new));
        if (report != null) {
            report.gpus().stream().filter(gpu -> gpu.fault() != null).forEach(gpu -> usable.remove(gpu.uuid()));
            report.attempts().stream()
                    .filter(work -> work.end() == null
                            && !work.id().equals(attempts.get(work.id().jobId())))
                    .forEach(work -> work.gpus().forEach(usable::remove));
        }
        Upkeep upkeep = record.upkeep();
        return new Host(
                id(),
                name(),
                record.gpus().size(),
                Resources.UNLIMITED,
                upkeep.fault() == null && !barred && !behind && !storageHangs() ? record.mask(usable) : 0,
                record.reachable(),
                record.executor().drivers().stream().map(DriverKind::wireName).collect(Collectors.toUnmodifiableSet()),
                upkeep.drain() == null ? null : upkeep.drain().at());
    }
}
