/** The replay command. */
package dev.weft.offline.replay;
