/** The commands that show and drain hosts, draw their plan, and confirm a restore. */
package dev.weft.client.fleet;
