/** Reserves GPUs for later needs, and checks whether a job may start beside those reservations and under its caps. */
package dev.weft.scheduling.reservations;
