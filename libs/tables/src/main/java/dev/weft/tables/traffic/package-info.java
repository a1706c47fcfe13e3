/** Reads a service's past traffic from a file. */
package dev.weft.tables.traffic;
