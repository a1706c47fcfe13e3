package dev.weft.contracts.bus;

/** The cores, counted as the kernel counts CPUs, and the memory that a host's jobs may use together. */
public record HostCapacity(int cpus, long memoryBytes) {}
