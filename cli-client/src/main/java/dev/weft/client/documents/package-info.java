/** Reads the YAML and JSON files that describe jobs, services, queues and pools. */
package dev.weft.client.documents;
