/** The decisions that a cycle has made so far, and the choice of GPUs for a job. */
package dev.weft.scheduling.draft;
