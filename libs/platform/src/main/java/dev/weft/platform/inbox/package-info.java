/**
 * Delivers Kafka messages to a service, with offsets stored beside its state and one fenced writer for each partition.
 */
package dev.weft.platform.inbox;
