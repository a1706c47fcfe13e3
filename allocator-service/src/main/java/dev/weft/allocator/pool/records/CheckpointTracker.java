package dev.weft.allocator.pool.records;

import static java.util.Objects.requireNonNull;

import dev.weft.allocator.checkpoints.SavedRanks;
import dev.weft.allocator.checkpoints.SavedRanks.Rank;
import dev.weft.allocator.checkpoints.StorageMap;
import dev.weft.allocator.pool.hosts.HostRecord;
import dev.weft.allocator.pool.jobs.JobHistory;
import dev.weft.allocator.pool.jobs.LaunchedAttempt;
import dev.weft.allocator.pool.jobs.TrackedJob;
import dev.weft.contracts.bus.CheckpointFiles;
import dev.weft.contracts.bus.CheckpointFiles.Presence;
import dev.weft.contracts.bus.HostReport;
import dev.weft.contracts.jobs.Attempt;
import dev.weft.scheduling.model.GpuRange;
import dev.weft.scheduling.pool.Block;
import dev.weft.scheduling.pool.Job;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Tracks on which hosts a pool's cooperative jobs have their checkpoints. An attempt that has started is assumed to
 * have saved, unless its host reports at the end that the job's folder is empty.
 */
public final class CheckpointTracker {
    private final StorageMap storage = new StorageMap();
    private boolean hostsChanged;

    void updateHost(TrackedHost host) {
        HostRecord record = host.record();
        hostsChanged |= storage.put(
                host.whenWorking(),
                record.executor().storage(),
                record.reachable() && record.upkeep().drain() == null);
    }

    void removeHost(TrackedHost host) {
        storage.remove(host.name());
        hostsChanged = true;
    }

    /** Whether a host's folder, size, traits or availability has changed since the last call. */
    boolean takeHostsChanged() {
        boolean changed = hostsChanged;
        hostsChanged = false;
        return changed;
    }

    /**
     * The job's record once the host is deleted, or empty if that does not affect it. Call this before {@link
     * #removeHost}.
     */
    Optional<TrackedJob> afterDeleting(TrackedHost host, TrackedJob job) {
        SavedRanks left = storage.afterDeleting(host.name(), saved(job));
        return left.equals(saved(job)) ? Optional.empty() : Optional.of(job.with(left));
    }

    /** The hosts that can read some part of the job's checkpoint. */
    List<String> readersOf(TrackedJob job) {
        return saved(job).ranks().stream()
                .filter(Rank::mayHaveSaved)
                .flatMap(rank -> storage.readers(rank).stream())
                .distinct()
                .toList();
    }

    /** Returns {@code scheduled} restricted to the hosts that can read the job's checkpoint. */
    public Job restrictToReaders(TrackedJob job, Job scheduled) {
        SavedRanks saved = saved(job);
        return saved.ranks().isEmpty()
                ? scheduled
                : storage.hostsFor(saved, job.forScheduler(Set.of()).needs()::accepts)
                        .map(hosts -> scheduled.with(scheduled
                                .needs()
                                .resuming(
                                        hosts, hosts.needsEach() ? GpuRange.exactly(saved.width()) : scheduled.gpus())))
                        .orElse(scheduled);
    }

    /** The parts of the job's block, ordered so that each rank runs on a host that has its files. */
    public List<Block.Part> inRankOrder(TrackedJob job, Block block, HostRegistry hosts) {
        List<String> names = block.parts().stream()
                .map(part -> hosts.get(part.host()).name())
                .toList();
        return storage.inRankOrder(saved(job), names).stream()
                .map(name -> block.parts().get(names.indexOf(name)))
                .toList();
    }

    /**
     * Returns {@code next} with its checkpoint locations updated for the parts that have started or ended since {@code
     * before}.
     */
    public TrackedJob withReportedSaves(TrackedJob before, TrackedJob next) {
        LaunchedAttempt launch = next.launch();
        LaunchedAttempt known = before.launch();
        if (!next.spec().policy().cooperates() || launch == null) {
            return next;
        }
        SavedRanks saved = saved(next);
        for (int rank = 0; rank < launch.members().size(); rank++) {
            LaunchedAttempt.Member member = launch.members().get(rank);
            LaunchedAttempt.Member was = known == null ? null : known.members().get(rank);
            if (member.startedAt() != null && (was == null || was.startedAt() == null)) {
                saved = saved.with(rank, startedRank(member.host(), saved.leftFor(rank)));
            }
            HostReport.End end = member.end();
            if (end != null && end.checkpoint() != null && (was == null || was.end() == null)) {
                saved = ended(saved, rank, member, end.checkpoint());
            }
        }
        return saved.ranks().isEmpty() ? next : next.with(saved);
    }

    private Rank startedRank(String host, Optional<Rank> earlier) {
        return earlier.filter(rank -> rank.files().storage() != null)
                .map(rank -> new Rank(host, rank.files(), rank.unshared()))
                .orElseGet(() -> new Rank(host, storage.storageOf(host), Presence.UNKNOWN));
    }

    private static SavedRanks ended(SavedRanks saved, int index, LaunchedAttempt.Member member, CheckpointFiles found) {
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
        boolean nothingNew = found.presence() == Presence.UNKNOWN
                && (found.storage() == null
                        || found.storage().equals(rank.files().storage()));
        return nothingNew ? saved : saved.with(index, new Rank(member.host(), found, rank.unshared()));
    }

    /**
     * The job's stored checkpoint locations. Once a rank of the current attempt has started, they are those of that
     * attempt's ranks.
     */
    private SavedRanks saved(TrackedJob job) {
        if (!job.spec().policy().cooperates()) {
            return SavedRanks.NONE;
        }
        SavedRanks earlier = job.history().saved() != null ? job.history().saved() : fromLastAttempt(job.history());
        LaunchedAttempt launch = job.launch();
        if (launch == null
                || launch.number() == earlier.attempt()
                || launch.members().stream().allMatch(member -> member.startedAt() == null)) {
            return earlier;
        }
        List<Rank> ranks = new ArrayList<>();
        for (LaunchedAttempt.Member member : launch.members()) {
            Optional<Rank> left = earlier.leftFor(ranks.size());
            ranks.add(
                    member.startedAt() != null
                            ? startedRank(member.host(), left)
                            : left.orElseGet(
                                    () -> new Rank(member.host(), storage.storageOf(member.host()), Presence.NONE)));
        }
        List<Integer> gpus =
                launch.members().stream().map(member -> member.gpus().size()).toList();
        return new SavedRanks(launch.number(), launch.width(), List.copyOf(ranks), gpus, null);
    }

    /** A job that an earlier release stored has no checkpoint locations, so its last attempt's hosts are assumed. */
    private static SavedRanks fromLastAttempt(JobHistory history) {
        Attempt last = history.setback() == null ? null : history.setback().attempt();
        return last == null || last.startedAt() == null
                ? SavedRanks.NONE
                : new SavedRanks(
                        last.number(),
                        last.gpus().size(),
                        last.hosts().stream()
                                .map(host -> new Rank(host, null, Presence.UNKNOWN))
                                .toList(),
                        null,
                        null);
    }
}
