/** A real Kafka broker and a real PostgreSQL server, durable and on loopback, that need nothing installed. */
package dev.weft.stack.servers;
