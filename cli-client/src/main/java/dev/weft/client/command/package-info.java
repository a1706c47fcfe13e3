/** What the commands that talk to a stack share, and the client for Java callers. */
package dev.weft.client.command;
