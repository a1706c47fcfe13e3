/** Brings a pool that was restored from a backup up to date with what its hosts have run since. */
package dev.weft.allocator.pool.restore;
