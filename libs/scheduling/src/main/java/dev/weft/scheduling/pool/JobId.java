package dev.weft.scheduling.pool;

/** The id of a job or a replica. */
public record JobId(String value) implements Comparable<JobId> {
    @Override
    public int compareTo(JobId other) {
        return value.compareTo(other.value);
    }

    @Override
    public String toString() {
        return value;
    }
}
