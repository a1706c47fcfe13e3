/** A client of the Docker Engine API, which also handles the differences between Docker and Podman. */
package dev.weft.executor.container.engine;
