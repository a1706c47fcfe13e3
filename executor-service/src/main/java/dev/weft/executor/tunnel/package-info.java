/** Connects a tunnel's channels to a port on which the job itself listens. */
package dev.weft.executor.tunnel;
