/** Submits Slurm batch scripts, and packs the shell code that runs them on the hosts as Slurm would. */
package dev.weft.client.slurm;
