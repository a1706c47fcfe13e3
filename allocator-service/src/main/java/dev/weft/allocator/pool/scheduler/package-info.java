/** Derives the scheduler's state from a pool's records, one change at a time. */
package dev.weft.allocator.pool.scheduler;
