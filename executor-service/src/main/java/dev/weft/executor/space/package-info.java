/**
 * Keeps jobs from filling the host's disks, by stopping the attempt that takes the last free space and deleting what it
 * left.
 */
package dev.weft.executor.space;
