package dev.weft.allocator.checkpoints;

import dev.weft.contracts.bus.CheckpointFiles;
import dev.weft.contracts.bus.CheckpointFiles.Presence;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * Where each rank of a cooperative job has its checkpoint. Stored as JSON.
 *
 * @param attempt the number of the latest attempt that has started
 * @param width that attempt's number of GPUs. A job whose ranks saved to different folders must resume on the same
 *     number.
 * @param rankGpus each rank's number of GPUs in that attempt; null if an earlier release stored the job
 * @param loss a message for the owner, if some of the checkpoint was lost since that attempt
 */
public record SavedRanks(
        int attempt,
        int width,
        List<Rank> ranks,
        @Nullable List<Integer> rankGpus,
        @Nullable String loss) {
    public static final SavedRanks NONE = new SavedRanks(0, 0, List.of(), null, null);

    /**
     * The host that ran one rank, and what it saved.
     *
     * @param unshared set once another host with the same storage id did not find the files, as with a copied folder
     */
    public record Rank(String host, CheckpointFiles files, boolean unshared) {
        public Rank(String host, @Nullable String storage, Presence presence) {
            this(host, new CheckpointFiles(storage, presence), false);
        }

        public boolean mayHaveSaved() {
            return files.presence() != Presence.NONE;
        }
    }

    /**
     * The saved files that the rank should find when it starts again. Ranks that shared one folder all find the same.
     */
    public Optional<Rank> leftFor(int rank) {
        boolean oneFolder = ranks.stream()
                .allMatch(each -> !each.unshared()
                        && each.files().storage() != null
                        && Objects.equals(
                                each.files().storage(), ranks.get(0).files().storage()));
        Optional<Rank> left = oneFolder
                ? ranks.stream().max(Comparator.comparing(each -> each.files().presence()))
                : ranks.stream().skip(rank).findFirst();
        return left.filter(Rank::mayHaveSaved);
    }

    /** The rank's number of GPUs. Where that was not stored, the ranks are taken to have been equal if they can have been. */
    public OptionalInt gpusOf(int rank) {
        if (rankGpus != null) {
            return OptionalInt.of(rankGpus.get(rank));
        }
        return width % ranks.size() == 0 ? OptionalInt.of(width / ranks.size()) : OptionalInt.empty();
    }

    public SavedRanks with(int rank, Rank changed) {
        List<Rank> next = new ArrayList<>(ranks);
        next.set(rank, changed);
        return new SavedRanks(attempt, width, List.copyOf(next), rankGpus, loss);
    }

    /** A host with this storage id has not found the job's files, so the id does not show that a folder is shared. */
    public SavedRanks missedIn(String storage) {
        List<Rank> next = ranks.stream()
                .map(rank -> storage.equals(rank.files().storage()) ? new Rank(rank.host(), rank.files(), true) : rank)
                .toList();
        return new SavedRanks(attempt, width, next, rankGpus, loss);
    }
}
