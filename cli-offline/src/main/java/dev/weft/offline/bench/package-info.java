/** The command that measures the fast planner. */
package dev.weft.offline.bench;
