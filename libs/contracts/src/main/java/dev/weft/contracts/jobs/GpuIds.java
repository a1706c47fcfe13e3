package dev.weft.contracts.jobs;

import dev.weft.contracts.json.WireName;

/** How a process is told its GPUs in {@code CUDA_VISIBLE_DEVICES}. */
public enum GpuIds implements WireName {
    UUID,
    /** Numbers in PCI order, which every program takes. In a sandbox they start from 0. */
    INDEX
}
