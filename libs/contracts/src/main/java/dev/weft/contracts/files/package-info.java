/** The records and limits of uploaded code, and of files that are copied from a job. */
package dev.weft.contracts.files;
