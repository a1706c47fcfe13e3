package dev.weft.allocator.checkpoints;

import static java.util.Objects.requireNonNull;

import dev.weft.allocator.checkpoints.SavedRanks.Rank;
import dev.weft.contracts.bus.CheckpointFiles;
import dev.weft.contracts.bus.CheckpointFiles.Presence;
import dev.weft.scheduling.pool.CheckpointHosts;
import dev.weft.scheduling.pool.Host;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Which of a pool's hosts have which checkpoint folder, and so where a job can resume. */
public final class StorageMap {
    /** A host without a {@code storage} id is taken to share its folder with no other. */
    private record Mounted(Host host, @Nullable String storage, boolean inUse) {}

    private final Map<String, Mounted> hosts = new HashMap<>();
    private final Map<String, Set<String>> hostsByStorage = new HashMap<>();

    /** Returns whether anything changed. */
    public boolean put(Host host, @Nullable String storage, boolean inUse) {
        var mounted = new Mounted(host, storage, inUse);
        boolean changed = !mounted.equals(hosts.put(host.name(), mounted));
        if (changed) {
            hostsByStorage.clear();
        }
        return changed;
    }

    public void remove(String host) {
        hosts.remove(host);
        hostsByStorage.clear();
    }

    public @Nullable String storageOf(String host) {
        Mounted mounted = hosts.get(host);
        return mounted == null ? null : mounted.storage();
    }

    /**
     * The hosts that can read the rank's files. Files that were saved with no id are in whatever folder their host has
     * now.
     */
    public Set<String> readers(Rank rank) {
        String storage = storageOf(rank);
        if (storage == null || rank.unshared()) {
            boolean there =
                    hosts.containsKey(rank.host()) && (storage == null || storage.equals(storageOf(rank.host())));
            return there ? Set.of(rank.host()) : Set.of();
        }
        return hostsByStorage.computeIfAbsent(
                storage,
                id -> hosts.keySet().stream()
                        .filter(host -> id.equals(storageOf(host)))
                        .collect(Collectors.toUnmodifiableSet()));
    }

    private @Nullable String storageOf(Rank rank) {
        return rank.files().storage() != null ? rank.files().storage() : storageOf(rank.host());
    }

    /**
     * The hosts on which the job can resume, or empty if any will do.
     *
     * @param suits whether a host has what the job needs, apart from its GPUs and the checkpoint
     */
    public Optional<CheckpointHosts> hostsFor(SavedRanks saved, Predicate<Host> suits) {
        List<Rank> writers = saved.ranks().stream().filter(Rank::mayHaveSaved).toList();
        boolean scattered = isScattered(saved);
        Map<Integer, String> chosen = scattered ? hostsByRank(saved, suits) : Map.of();
        List<String> missing = IntStream.range(0, saved.ranks().size())
                .filter(index -> !chosen.containsKey(index))
                .mapToObj(saved.ranks()::get)
                .filter(rank ->
                        rank.mayHaveSaved() && (scattered || readers(rank).isEmpty()))
                .map(Rank::host)
                .distinct()
                .toList();
        if (writers.isEmpty()) {
            return Optional.empty();
        } else if (!missing.isEmpty()) {
            return Optional.of(CheckpointHosts.lastSeenOn(missing));
        } else if (scattered) {
            return Optional.of(CheckpointHosts.eachOf(Set.copyOf(chosen.values())));
        }
        Set<String> readers = readers(writers.get(0));
        return readers.size() == hosts.size() ? Optional.empty() : Optional.of(CheckpointHosts.anyOf(readers));
    }

    /**
     * The hosts that could run one rank of a job of several. Such a job takes whole hosts and resumes at the same width,
     * so a rank needs a host with exactly the GPUs that it had.
     */
    private List<String> candidates(SavedRanks saved, int index, Predicate<Host> suits) {
        Rank rank = saved.ranks().get(index);
        return readers(rank).stream()
                .map(name -> requireNonNull(hosts.get(name)).host())
                .filter(host -> host.gpus() > 0 && suits.test(host))
                .filter(host -> (saved.rankGpus() == null && host.name().equals(rank.host()))
                        || host.gpus() == saved.gpusOf(index).orElse(host.gpus()))
                .map(Host::name)
                .toList();
    }

    private boolean isScattered(SavedRanks saved) {
        return saved.ranks().stream().map(this::readers).distinct().count() > 1;
    }

    /**
     * For each rank that saved to a folder of its own, the host to run it: the same again, or else one that shares its
     * folder. A rank that no host could run is left out.
     */
    private Map<Integer, String> hostsByRank(SavedRanks saved, Predicate<Host> suits) {
        Map<Integer, String> chosen = new TreeMap<>();
        List<Integer> displaced = new ArrayList<>();
        for (int index = 0; index < saved.ranks().size(); index++) {
            Rank rank = saved.ranks().get(index);
            if (rank.mayHaveSaved()
                    && candidates(saved, index, suits).contains(rank.host())
                    && isInUse(rank.host())
                    && !chosen.containsValue(rank.host())) {
                chosen.put(index, rank.host());
            } else if (rank.mayHaveSaved()) {
                displaced.add(index);
            }
        }
        for (int index : displaced) {
            candidates(saved, index, suits).stream()
                    .filter(host -> !chosen.containsValue(host))
                    .min(Comparator.comparing((String host) -> !isInUse(host)).thenComparing(Comparator.naturalOrder()))
                    .ifPresent(host -> chosen.put(index, host));
        }
        return chosen;
    }

    private boolean isInUse(String host) {
        Mounted mounted = hosts.get(host);
        return mounted != null && mounted.inUse();
    }

    /** Orders an attempt's hosts so that each rank finds its own files. */
    public List<String> inRankOrder(SavedRanks saved, List<String> names) {
        if (!isScattered(saved)) {
            return names;
        }
        Map<Integer, String> fixed = hostsByRank(saved, host -> names.contains(host.name()));
        List<String> order = new ArrayList<>(names);
        order.removeAll(fixed.values());
        fixed.forEach((rank, host) -> order.add(Math.min(rank, order.size()), host));
        return order;
    }

    /**
     * The job's checkpoint once an admin has deleted the host, which must still be in this map. Deleting the last host
     * that can read a folder gives up the files there, unless the host that saved them is still in the pool and so may
     * mount the folder again.
     */
    public SavedRanks afterDeleting(String host, SavedRanks saved) {
        List<Rank> ranks = new ArrayList<>();
        String loss = saved.loss();
        for (Rank rank : saved.ranks()) {
            Set<String> readers = readers(rank);
            boolean concerned = rank.host().equals(host) || (readers.contains(host) && !hosts.containsKey(rank.host()));
            if (!concerned || !rank.mayHaveSaved()) {
                ranks.add(rank);
            } else if (Set.of(host).containsAll(readers)) {
                ranks.add(new Rank(rank.host(), null, Presence.NONE));
                loss = "starts without what it had saved on " + host + ", since that host was deleted";
            } else {
                ranks.add(new Rank(
                        rank.host(),
                        new CheckpointFiles(storageOf(rank), rank.files().presence()),
                        false));
            }
        }
        return new SavedRanks(saved.attempt(), saved.width(), List.copyOf(ranks), saved.rankGpus(), loss);
    }
}
