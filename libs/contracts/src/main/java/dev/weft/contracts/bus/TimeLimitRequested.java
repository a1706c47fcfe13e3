package dev.weft.contracts.bus;

import static java.util.Objects.requireNonNull;

import java.util.List;

/**
 * A user asks for another time limit for jobs that have been submitted to the pool. The allocator accepts it for all that
 * have not ended or for none, and answers in each one's {@link JobChanged#timeLimit}.
 *
 * @param request its number, which is higher than that of any earlier request
 * @param force whether an admin insists, even if that breaks a reservation
 */
public record TimeLimitRequested(String pool, long request, List<String> jobIds, TimeLimit limit, boolean force)
        implements PoolMessage.ToAllocator {
    public TimeLimitRequested {
        requireNonNull(pool, "pool");
        requireNonNull(limit, "limit");
        jobIds = List.copyOf(jobIds);
    }
}
