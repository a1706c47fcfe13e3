/** Passes commands inside a job, and tunnels to its ports, on to the job's host. */
package dev.weft.admission.exec;
