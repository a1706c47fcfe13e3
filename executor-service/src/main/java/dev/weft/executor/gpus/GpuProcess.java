package dev.weft.executor.gpus;

import org.jspecify.annotations.Nullable;

/**
 * A process that computes on a GPU.
 *
 * @param pid as the driver numbers it, which need not be a pid in the executor's namespace
 * @param memoryMib null where the driver does not say, as under WSL
 */
public record GpuProcess(
        String gpu, long pid, String program, @Nullable Integer memoryMib) {}
