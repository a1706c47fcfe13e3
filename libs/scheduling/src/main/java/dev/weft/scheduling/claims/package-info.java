/** Reserves GPUs for blocked wide jobs, so that narrow ones cannot starve them. */
package dev.weft.scheduling.claims;
