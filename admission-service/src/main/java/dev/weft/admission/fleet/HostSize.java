package dev.weft.admission.fleet;

import dev.weft.scheduling.pool.Resources;

/** What a host has for jobs. One whose executor is too old to tell has {@link Resources#UNLIMITED}. */
public record HostSize(int gpus, Resources resources) {}
