/**
 * A job's record as immutable values: its attempt, what its earlier attempts left behind, and whether it is tried
 * again.
 */
package dev.weft.allocator.pool.jobs;
