/** Runs each host's reconciler in response to events and timers. */
package dev.weft.executor.hosts;
