package dev.weft.admission.jobs;

import dev.weft.contracts.jobs.JobState;
import jakarta.persistence.LockModeType;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.springframework.data.jpa.repository.JpaRepository;
import org.springframework.data.jpa.repository.Lock;
import org.springframework.data.jpa.repository.Query;

interface JobRows extends JpaRepository<JobRow, String> {
    /** The most rows to load and change at once. Hibernate looks through all that it holds before each query. */
    int BATCH = 500;

    Optional<JobRow> findByOwnerAndIdempotencyKey(String owner, String idempotencyKey);

    @Lock(LockModeType.PESSIMISTIC_WRITE)
    Optional<JobRow> findLockedByOwnerAndIdempotencyKey(String owner, String idempotencyKey);

    long countByQueueAndStateInAndHeadFalse(String queue, List<JobState> states);

    /** A cancellation and news from the allocator may change one job at the same moment. */
    @Lock(LockModeType.PESSIMISTIC_WRITE)
    Optional<JobRow> findLockedById(String id);

    @Lock(LockModeType.PESSIMISTIC_WRITE)
    List<JobRow> findLockedByIdInOrderByPosition(List<String> ids);

    /** Leaves out the rows that others hold. It never waits, so it cannot deadlock with a batch from the allocator. */
    @Query(
            value = "select * from job where id in (?1) order by position desc for update skip locked",
            nativeQuery = true)
    List<JobRow> lockThoseFree(List<String> ids);

    static List<List<String>> batches(List<String> ids) {
        return IntStream.iterate(0, from -> from < ids.size(), from -> from + BATCH)
                .mapToObj(from -> ids.subList(from, Math.min(from + BATCH, ids.size())))
                .toList();
    }
}
