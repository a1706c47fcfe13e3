package dev.weft.scheduling.pool;

import java.time.Instant;
import java.util.HashSet;
import java.util.Set;

/**
 * GPUs that are kept for a blocked job as they fall free. It is stored as JSON.
 *
 * @param block where it is likely to start; empty while it waits for room under a cap
 * @param since when it began, or will begin, to hold back the smaller jobs of its own band too
 * @param borrowers the jobs that were let onto its GPUs meanwhile
 */
public record Claim(JobId job, Block block, Instant since, Set<JobId> borrowers) {
    public Claim lentTo(JobId borrower) {
        Set<JobId> all = new HashSet<>(borrowers);
        all.add(borrower);
        return new Claim(job, block, since, all);
    }
}
