/** A host's stored record, and what a leader observes of the host without storing it. */
package dev.weft.allocator.pool.hosts;
