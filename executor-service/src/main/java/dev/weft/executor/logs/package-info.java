/** Serves the logs of attempts, and deletes old logs, folders and checkpoints. */
package dev.weft.executor.logs;
