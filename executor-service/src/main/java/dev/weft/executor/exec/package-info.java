/** Runs {@code weft exec} commands inside running jobs, and buffers their input and output between HTTP calls. */
package dev.weft.executor.exec;
