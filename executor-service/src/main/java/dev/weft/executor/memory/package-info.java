/** Stops the process job that is furthest over its share when the machine runs short of memory. */
package dev.weft.executor.memory;
