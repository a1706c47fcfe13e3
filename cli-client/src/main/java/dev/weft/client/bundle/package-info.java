/** Packs a folder of code and uploads it. */
package dev.weft.client.bundle;
