package dev.weft.contracts.bus;

/**
 * What a host has for its jobs, beside its GPUs.
 *
 * @param cpus its cores, counted as the kernel counts CPUs
 * @param firstSparePort the first of {@link #SPARE_PORTS} ports for work that holds no whole GPU, and so has no GPU's port
 */
public record HostCapacity(int cpus, long memoryBytes, int firstSparePort) {
    public static final int SPARE_PORTS = 256;
}
