/** The forecast service: learns from finished jobs, publishes an estimate for each new one, and renews those of queued ones. */
package dev.weft.forecast;
