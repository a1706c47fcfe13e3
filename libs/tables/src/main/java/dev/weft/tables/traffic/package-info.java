/** Reads a service's past traffic from a table, for the gateway and the offline commands alike. */
package dev.weft.tables.traffic;
