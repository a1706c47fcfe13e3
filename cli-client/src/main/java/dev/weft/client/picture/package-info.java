/** Draws grids of GPUs and time in a terminal. */
package dev.weft.client.picture;
