/** The commands that submit, list, follow and cancel jobs. */
package dev.weft.client.jobs;
