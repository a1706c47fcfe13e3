package dev.weft.scheduling.pool;

import java.time.Instant;
import java.util.HashSet;
import java.util.Set;

/**
 * A reservation for a blocked wide job, which collects its block's GPUs as they fall free. It is stored as JSON.
 *
 * @param block where the job is likely to start; empty while it waits for room under a cap
 * @param since when the claim began, or will begin, to hold back smaller jobs of the same band too
 * @param borrowers the jobs that were backfilled onto its GPUs meanwhile
 */
public record Claim(JobId job, Block block, Instant since, Set<JobId> borrowers) {
    /** Whether it is a CPU job's claim on a host's cores and memory. Its block is then that host, with no GPUs. */
    public boolean keepsCores() {
        return !block.parts().isEmpty() && block.width() == 0;
    }

    public Claim lentTo(JobId borrower) {
        Set<JobId> all = new HashSet<>(borrowers);
        all.add(borrower);
        return new Claim(job, block, since, all);
    }
}
