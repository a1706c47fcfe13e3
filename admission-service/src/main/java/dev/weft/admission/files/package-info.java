/** Passes the files of a job's working folder from its host to its owner. */
package dev.weft.admission.files;
