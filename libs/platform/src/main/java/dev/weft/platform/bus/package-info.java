/** Creates the Kafka topics, and converts between messages and records. */
package dev.weft.platform.bus;
