/** Turns a service's measured and forecast load into the replicas to run now, and the GPUs to reserve for later. */
package dev.weft.scheduling.services;
