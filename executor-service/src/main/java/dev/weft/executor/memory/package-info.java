/** Stops work that passes a limit on its memory, or that is furthest over its share when the machine runs short. */
package dev.weft.executor.memory;
