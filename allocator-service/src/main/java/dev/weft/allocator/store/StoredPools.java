package dev.weft.allocator.store;

import dev.weft.allocator.pool.PoolWrites;
import dev.weft.allocator.pool.StoredPool;
import dev.weft.contracts.api.RestorePoint;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** The allocator's database, as a leader uses it. Writes happen inside the lease's transaction. */
public interface StoredPools {
    List<StoredPool> load(int partition);

    Optional<RestorePoint> latestRestore();

    /** Those of the jobs that have already been submitted, whether or not they have ended. */
    Set<String> known(Collection<String> jobIds);

    List<EarlyMessages> earlyNews(Collection<String> jobIds);

    /** News of a job that has already ended is dropped, so call this after {@link #save}. */
    void keep(List<EarlyMessages> news);

    void forget(List<EarlyMessages> used);

    /** Stores a cycle's writes. {@code isNew} says that the pool has never been stored. */
    void save(PoolWrites writes, int partition, boolean isNew);
}
