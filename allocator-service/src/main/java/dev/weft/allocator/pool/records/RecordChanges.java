package dev.weft.allocator.pool.records;

import dev.weft.allocator.pool.hosts.HostRecord;
import dev.weft.allocator.pool.jobs.TrackedJob;
import dev.weft.contracts.bus.JobHeld;
import java.util.List;
import java.util.stream.Stream;

/**
 * The host and job records that have changed since they were last stored.
 *
 * @param heldJobs the held jobs that admission announced, for the first time or again
 * @param endedHolds the ids of the jobs that were released or cancelled while they were held
 */
public record RecordChanges(
        List<String> removedHosts,
        List<HostRecord> hosts,
        List<TrackedJob> newJobs,
        List<TrackedJob> updatedJobs,
        List<JobHeld> heldJobs,
        List<String> endedHolds) {
    public boolean isEmpty() {
        return Stream.of(removedHosts, hosts, newJobs, updatedJobs, heldJobs, endedHolds)
                .allMatch(List::isEmpty);
    }
}
