package dev.weft.allocator.leader;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.allocator.pool.CycleListener;
import dev.weft.allocator.pool.PoolWrites;
import dev.weft.allocator.pool.StoredPool;
import dev.weft.allocator.pool.hosts.SilenceLimits;
import dev.weft.allocator.store.EarlyMessages;
import dev.weft.allocator.store.StoredPools;
import dev.weft.contracts.api.RestorePoint;
import dev.weft.contracts.bus.Message;
import dev.weft.contracts.bus.PoolRules;
import dev.weft.platform.inbox.Lease;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** Two pools under one leader. The test is their database and their lease. */
class FailingPoolTest implements StoredPools, Lease {
    private final List<String> saved = new ArrayList<>();
    private final List<Message> postponed = new ArrayList<>();
    private boolean broken = true;
    private long nanos;

    private final CycleListener saboteur = new CycleListener() {
        @Override
        public void planned(String pool, Duration took) {
            if (broken && pool.equals("sick")) {
                throw new IllegalStateException("a fault in the cycle");
            }
        }
    };

    @Test
    void aPoolWhoseCycleFailsWaitsWithItsMessagesWhileTheOtherGoesOn() {
        var limits = new SilenceLimits(Duration.ofSeconds(10), Duration.ofMinutes(5));
        Leader leader = Leader.start(this, this, new Leaders(saboteur), limits, InstantSource.system(), () -> nanos);
        var forSick = new PoolRules("sick", 1, false, 0, List.of());
        leader.tick();

        leader.handle(List.of(forSick, new PoolRules("well", 1, false, 0, List.of())));

        assertThat(saved).containsOnly("well");
        assertThat(postponed).containsExactly(forSick);
        assertThat(leader.trouble()).isPresent();

        broken = false;
        nanos += Duration.ofMinutes(1).toNanos();
        leader.tick();
        leader.handle(List.of(forSick));

        assertThat(saved).contains("sick");
        assertThat(leader.trouble()).isEmpty();
    }

    @Override
    public List<StoredPool> load(int partition) {
        return List.of(StoredPool.empty("sick"), StoredPool.empty("well"));
    }

    @Override
    public Optional<RestorePoint> latestRestore() {
        return Optional.empty();
    }

    @Override
    public Set<String> known(Collection<String> jobIds) {
        return Set.of();
    }

    @Override
    public List<EarlyMessages> earlyNews(Collection<String> jobIds) {
        return List.of();
    }

    @Override
    public void keep(List<EarlyMessages> news) {}

    @Override
    public void forget(List<EarlyMessages> used) {}

    @Override
    public void save(PoolWrites writes, int partition, boolean isNew) {
        saved.add(writes.pool());
    }

    /** Not the default pool's partition, so that the leader has only the test's pools. */
    @Override
    public int partition() {
        return -1;
    }

    @Override
    public long epoch() {
        return 1;
    }

    @Override
    public void commit(Runnable writes) {
        writes.run();
    }

    @Override
    public void postpone(Message message) {
        postponed.add(message);
    }

    @Override
    public boolean caughtUp() {
        return true;
    }
}
