/** Starts and stops a stack or a joined host on this machine: {@code weft up}, {@code executor} and {@code down}. */
package dev.weft.stack.up;
