package dev.weft.allocator.checkpoints;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.allocator.checkpoints.SavedRanks.Rank;
import dev.weft.contracts.bus.CheckpointFiles.Presence;
import dev.weft.scheduling.pool.CheckpointHosts;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class StorageMapTest {
    private static final SavedRanks TWO_FOLDERS = new SavedRanks(
            1,
            8,
            List.of(new Rank("drained", "shared", Presence.SOME), new Rank("own", "private", Presence.SOME)),
            null);

    private final StorageMap map = new StorageMap();

    @BeforeEach
    void aHostWithoutGpusMountsTheSharedFolder() {
        map.put("cpu-only", "shared", true, false);
        map.put("drained", "shared", false, true);
        map.put("own", "private", true, true);
    }

    @Test
    void aRankWaitsForItsDrainedHostRatherThanMoveToOneWithoutGpus() {
        assertThat(map.hostsFor(TWO_FOLDERS)).contains(CheckpointHosts.eachOf(Set.of("drained", "own")));
    }

    @Test
    void aRankMovesToAHostWithItsFolderAndGpus() {
        map.put("spare", "shared", true, true);

        assertThat(map.hostsFor(TWO_FOLDERS)).contains(CheckpointHosts.eachOf(Set.of("spare", "own")));
    }

    @Test
    void aJobRunsNowhereWhileOnlyHostsWithoutGpusHaveARanksFolder() {
        map.put("drained", "shared", true, false);

        assertThat(map.hostsFor(TWO_FOLDERS)).contains(CheckpointHosts.lastSeenOn(List.of("drained")));
    }

    @Test
    void aJobOfOneHostMayResumeOnAHostWithoutGpus() {
        map.remove("drained");
        var saved = new SavedRanks(1, 0, List.of(new Rank("cpu-only", "shared", Presence.SOME)), null);

        assertThat(map.hostsFor(saved)).contains(CheckpointHosts.anyOf(Set.of("cpu-only")));
    }
}
