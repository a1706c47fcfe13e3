/** {@code weft traffic}, which is not in the client because it reads files with the simulator's traffic reader. */
package dev.weft.cli.traffic;
