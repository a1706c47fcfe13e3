/** Keeps jobs from filling the host's disks: finds the attempt that takes the last room, stops it and frees what it left. */
package dev.weft.executor.space;
