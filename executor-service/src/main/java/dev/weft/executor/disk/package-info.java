/** Stores the executor's files: its journals, the jobs' folders and their checkpoints. */
package dev.weft.executor.disk;
