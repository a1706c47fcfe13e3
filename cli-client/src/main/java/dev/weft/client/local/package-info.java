/** Knows the files in a local stack's data folder, and finds the stacks that run on this machine. */
package dev.weft.client.local;
