/** What all commands share: how they print, fail and read their common options. */
package dev.weft.client.console;
