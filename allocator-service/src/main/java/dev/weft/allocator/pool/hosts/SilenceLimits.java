package dev.weft.allocator.pool.hosts;

import java.time.Duration;

/** How long a host may be silent before it gets nothing new, and before its attempts end as lost. */
public record SilenceLimits(Duration unreachableAfter, Duration lostAfter) {}
