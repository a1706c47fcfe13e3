/** A cycle's working copy of a pool, and where in it a job is best placed. */
package dev.weft.scheduling.draft;
