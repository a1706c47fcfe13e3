/** Unpacks uploaded code as a job's working folder, and reads a job's files back for its owner. */
package dev.weft.executor.files;
