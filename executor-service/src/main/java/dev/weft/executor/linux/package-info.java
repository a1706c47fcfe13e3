/** Reads what the kernel says about processes, mounts and cgroups in /proc and /sys. */
package dev.weft.executor.linux;
