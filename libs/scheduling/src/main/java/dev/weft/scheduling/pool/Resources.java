package dev.weft.scheduling.pool;

/**
 * Cores and memory: what a host has, or what a job needs on each of its hosts.
 *
 * @param memory in bytes
 */
public record Resources(double cores, long memory) {
    public static final Resources NONE = new Resources(0, 0);

    /** Of a host that has not said what it has. */
    public static final Resources UNLIMITED = new Resources(Double.POSITIVE_INFINITY, Long.MAX_VALUE);

    public Resources plus(Resources more) {
        return new Resources(cores + more.cores, memory + more.memory);
    }

    public boolean covers(Resources need) {
        return need.cores <= cores && need.memory <= memory;
    }
}
