/** Connects this machine, as a joined host, to a stack elsewhere, using only that stack's gateway. */
package dev.weft.executor.join;
