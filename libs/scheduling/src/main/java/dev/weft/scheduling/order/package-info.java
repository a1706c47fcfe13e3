/** The fair-share order of waiting jobs, across queues and users. */
package dev.weft.scheduling.order;
