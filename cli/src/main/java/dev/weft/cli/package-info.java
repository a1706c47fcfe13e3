/**
 * The entry point of the {@code weft} command, which assembles the client, the embedded stack and the offline tools.
 */
package dev.weft.cli;
