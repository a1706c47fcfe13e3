package dev.weft.allocator.pool;

import static java.util.Objects.requireNonNull;

import dev.weft.allocator.checkpoints.SavedRanks;
import dev.weft.allocator.checkpoints.SavedRanks.Rank;
import dev.weft.allocator.checkpoints.StorageMap;
import dev.weft.contracts.bus.CheckpointFiles;
import dev.weft.contracts.bus.CheckpointFiles.Presence;
import dev.weft.contracts.bus.HostReport;
import dev.weft.contracts.jobs.Attempt;
import dev.weft.scheduling.model.GpuRange;
import dev.weft.scheduling.pool.Block;
import dev.weft.scheduling.pool.Job;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Follows where a pool's cooperative jobs have saved. An attempt that has started is taken to have saved, until its host
 * reports at its end that the job's folder is empty.
 */
final class CheckpointWatch {
    /** How often hosts hear which checkpoints are awaited, and how long a job waits first. Twice this is within any retention. */
    private static final Duration REMIND_EVERY = Duration.ofHours(6);

    /** Keeps a host's set small. */
    private static final int MOST_AWAITED = 2000;

    private final StorageMap storage = new StorageMap();
    private final Map<String, List<String>> awaited = new HashMap<>();
    private boolean hostsChanged;
    private @Nullable Instant remindedAt;

    void see(TrackedHost host) {
        HostRecord record = host.record;
        hostsChanged |= storage.put(
                host.name(),
                record.executor().storage(),
                record.reachable() && record.upkeep().drain() == null);
    }

    /** A host that has only {@code moved} to another pool still has its folder, so its jobs go on waiting. */
    void remove(TrackedHost host, boolean moved, Ledger ledger) {
        for (TrackedJob job : moved ? List.<TrackedJob>of() : cooperative(ledger)) {
            SavedRanks left = storage.afterDeleting(host.name(), saved(job));
            if (!left.equals(saved(job))) {
                ledger.update(job.with(left));
            }
        }
        storage.remove(host.name());
        awaited.remove(host.name());
        hostsChanged = true;
    }

    /** Call this before a cycle. */
    void tick(Ledger ledger, Instant now) {
        if (hostsChanged) {
            hostsChanged = false;
            cooperative(ledger).forEach(ledger.mirror()::show);
        }
        if (remindedAt == null || Duration.between(remindedAt, now).abs().compareTo(REMIND_EVERY) >= 0) {
            remindedAt = now;
            remind(ledger, now);
        }
    }

    private void remind(Ledger ledger, Instant now) {
        Map<String, List<String>> before = Map.copyOf(awaited);
        awaited.clear();
        cooperative(ledger).stream()
                .filter(job ->
                        job.launch() == null && queuedAt(job).plus(REMIND_EVERY).isBefore(now))
                .sorted(Comparator.comparing(CheckpointWatch::queuedAt).thenComparing(TrackedJob::id))
                .forEach(job -> saved(job).ranks().stream()
                        .filter(Rank::mayHaveSaved)
                        .flatMap(rank -> storage.readers(rank).stream())
                        .distinct()
                        .map(host -> awaited.computeIfAbsent(host, none -> new ArrayList<>()))
                        .filter(jobs -> jobs.size() < MOST_AWAITED)
                        .forEach(jobs -> jobs.add(job.id())));
        ledger.hosts().all().stream()
                .filter(host -> !awaitedOn(host.name()).equals(before.getOrDefault(host.name(), List.of())))
                .forEach(ledger.hosts()::sendSet);
    }

    /** The jobs that have waited long to resume from the host's folder. */
    List<String> awaitedOn(String host) {
        return List.copyOf(awaited.getOrDefault(host, List.of()));
    }

    private static Instant queuedAt(TrackedJob job) {
        return job.history().past().queuedAt();
    }

    private static List<TrackedJob> cooperative(Ledger ledger) {
        return ledger.jobs().stream().filter(job -> job.spec().policy().cooperates()).toList();
    }

    /** The job as the scheduler is to see it, tied to the hosts that can read its checkpoint. */
    Job tied(TrackedJob job, Job scheduled) {
        SavedRanks saved = saved(job);
        return saved.ranks().isEmpty()
                ? scheduled
                : storage.hostsFor(saved)
                        .map(hosts -> scheduled.with(scheduled
                                .needs()
                                .resuming(
                                        hosts, hosts.needsEach() ? GpuRange.exactly(saved.width()) : scheduled.gpus())))
                        .orElse(scheduled);
    }

    /** The parts of the job's block in the order of its ranks. */
    List<Block.Part> inRankOrder(TrackedJob job, Block block, Roster hosts) {
        List<String> names = block.parts().stream()
                .map(part -> hosts.get(part.host()).name())
                .toList();
        return storage.inRankOrder(saved(job), names).stream()
                .map(name -> block.parts().get(names.indexOf(name)))
                .toList();
    }

    /** The job's next form, with what its hosts have newly told of its checkpoint. */
    TrackedJob noted(TrackedJob before, TrackedJob next) {
        Launch launch = next.launch();
        Launch known = before.launch();
        if (!next.spec().policy().cooperates() || launch == null) {
            return next;
        }
        SavedRanks saved = saved(next);
        for (int rank = 0; rank < launch.members().size(); rank++) {
            Launch.Member member = launch.members().get(rank);
            Launch.Member was = known == null ? null : known.members().get(rank);
            if (member.startedAt() != null && (was == null || was.startedAt() == null)) {
                saved = saved.with(rank, running(member.host(), saved.leftFor(rank)));
            }
            HostReport.End end = member.end();
            if (end != null && end.checkpoint() != null && (was == null || was.end() == null)) {
                saved = ended(saved, rank, member, end.checkpoint());
            }
        }
        return saved.ranks().isEmpty() ? next : next.with(saved);
    }

    private Rank running(String host, Optional<Rank> earlier) {
        return earlier.filter(rank -> rank.files().storage() != null)
                .map(rank -> new Rank(host, rank.files(), rank.unshared()))
                .orElseGet(() -> new Rank(host, storage.storageOf(host), Presence.UNKNOWN));
    }

    private static SavedRanks ended(SavedRanks saved, int index, Launch.Member member, CheckpointFiles found) {
        if (member.startedAt() == null) {
            String here = found.storage();
            boolean missed = here != null
                    && found.presence() != Presence.SOME
                    && saved.leftFor(index)
                            .filter(left -> left.files().equals(new CheckpointFiles(here, Presence.SOME)))
                            .filter(left -> !left.host().equals(member.host()))
                            .isPresent();
            return missed ? saved.missedIn(requireNonNull(here)) : saved;
        }
        Rank rank = saved.ranks().get(index);
        boolean noNews = found.presence() == Presence.UNKNOWN
                && (found.storage() == null
                        || found.storage().equals(rank.files().storage()));
        return noNews ? saved : saved.with(index, new Rank(member.host(), found, rank.unshared()));
    }

    /** What is stored, laid out for the present attempt once any of its ranks has started. */
    private SavedRanks saved(TrackedJob job) {
        if (!job.spec().policy().cooperates()) {
            return SavedRanks.NONE;
        }
        SavedRanks earlier = job.history().saved() != null ? job.history().saved() : fromLastAttempt(job.history());
        Launch launch = job.launch();
        if (launch == null
                || launch.number() == earlier.attempt()
                || launch.members().stream().allMatch(member -> member.startedAt() == null)) {
            return earlier;
        }
        List<Rank> ranks = new ArrayList<>();
        for (Launch.Member member : launch.members()) {
            Optional<Rank> left = earlier.leftFor(ranks.size());
            ranks.add(
                    member.startedAt() != null
                            ? running(member.host(), left)
                            : left.orElseGet(
                                    () -> new Rank(member.host(), storage.storageOf(member.host()), Presence.NONE)));
        }
        return new SavedRanks(launch.number(), launch.width(), List.copyOf(ranks), null);
    }

    /** For a job that was stored before storage had ids. */
    private static SavedRanks fromLastAttempt(History history) {
        Attempt last = history.setback() == null ? null : history.setback().attempt();
        return last == null || last.startedAt() == null
                ? SavedRanks.NONE
                : new SavedRanks(
                        last.number(),
                        last.gpus().size(),
                        last.hosts().stream()
                                .map(host -> new Rank(host, null, Presence.UNKNOWN))
                                .toList(),
                        null);
    }
}
