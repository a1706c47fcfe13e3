/** What GPUs are kept for, and the one check of whether a job may have them meanwhile. */
package dev.weft.scheduling.reservations;
