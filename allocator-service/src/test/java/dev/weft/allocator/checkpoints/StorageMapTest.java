package dev.weft.allocator.checkpoints;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.allocator.checkpoints.SavedRanks.Rank;
import dev.weft.contracts.bus.CheckpointFiles.Presence;
import dev.weft.scheduling.pool.CheckpointHosts;
import dev.weft.scheduling.pool.Host;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class StorageMapTest {
    private static final SavedRanks TWO_FOLDERS = new SavedRanks(
            1,
            8,
            List.of(new Rank("drained", "shared", Presence.SOME), new Rank("own", "private", Presence.SOME)),
            List.of(4, 4),
            null);

    private final StorageMap map = new StorageMap();

    @BeforeEach
    void aHostWithoutGpusMountsTheSharedFolder() {
        put("cpu-only", "shared", true, 0);
        put("drained", "shared", false, 4);
        put("own", "private", true, 4);
    }

    @Test
    void aRankWaitsForItsDrainedHostRatherThanMoveToOneWithoutGpus() {
        assertThat(map.hostsFor(TWO_FOLDERS, host -> true)).contains(CheckpointHosts.eachOf(Set.of("drained", "own")));
    }

    @Test
    void aRankMovesToAHostWithItsFolderAndGpus() {
        put("spare", "shared", true, 4);

        assertThat(map.hostsFor(TWO_FOLDERS, host -> true)).contains(CheckpointHosts.eachOf(Set.of("spare", "own")));
    }

    @Test
    void aJobRunsNowhereWhileOnlyHostsWithoutGpusHaveARanksFolder() {
        put("drained", "shared", true, 0);

        assertThat(map.hostsFor(TWO_FOLDERS, host -> true)).contains(CheckpointHosts.lastSeenOn(List.of("drained")));
    }

    @Test
    void aJobOfOneHostMayResumeOnAHostWithoutGpus() {
        map.remove("drained");
        var saved = new SavedRanks(1, 0, List.of(new Rank("cpu-only", "shared", Presence.SOME)), List.of(0), null);

        assertThat(map.hostsFor(saved, host -> true)).contains(CheckpointHosts.anyOf(Set.of("cpu-only")));
    }

    @Test
    void aRankMovesOnlyToAHostOfItsOwnSize() {
        put("larger", "shared", true, 8);
        put("smaller", "shared", true, 2);
        assertThat(map.hostsFor(TWO_FOLDERS, host -> true)).contains(CheckpointHosts.eachOf(Set.of("drained", "own")));

        map.remove("drained");
        assertThat(map.hostsFor(TWO_FOLDERS, host -> true)).contains(CheckpointHosts.lastSeenOn(List.of("drained")));

        put("spare", "shared", true, 4);
        assertThat(map.hostsFor(TWO_FOLDERS, host -> true)).contains(CheckpointHosts.eachOf(Set.of("spare", "own")));
    }

    @Test
    void aRankSkipsAHostThatDoesNotSuitItsJobAndKeepsItsPlaceInTheOrder() {
        put("no-engine", "shared", true, 4);
        put("spare", "shared", true, 4);

        assertThat(map.hostsFor(TWO_FOLDERS, host -> !host.name().equals("no-engine")))
                .contains(CheckpointHosts.eachOf(Set.of("spare", "own")));
        assertThat(map.inRankOrder(TWO_FOLDERS, List.of("own", "spare"))).containsExactly("spare", "own");
    }

    @Test
    void ranksThatWereStoredWithoutTheirSizesKeepTheirHostsOrTakeAnEqualPart() {
        var stored = new SavedRanks(1, 8, TWO_FOLDERS.ranks(), null, null);
        put("drained", "shared", true, 6);
        put("own", "private", true, 2);
        assertThat(map.hostsFor(stored, host -> true)).contains(CheckpointHosts.eachOf(Set.of("drained", "own")));

        put("drained", "shared", false, 4);
        put("own", "private", true, 4);
        put("larger", "shared", true, 8);
        put("spare", "shared", true, 4);
        assertThat(map.hostsFor(stored, host -> true)).contains(CheckpointHosts.eachOf(Set.of("spare", "own")));
    }

    private void put(String host, String storage, boolean inUse, int gpus) {
        map.put(Host.healthy(0, host, gpus), storage, inUse);
    }
}
