/** Starts and stops a host's work to match its assignment set, doing all I/O through interfaces. */
package dev.weft.executor.work;
