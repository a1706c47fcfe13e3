/** Runs one pool's cycle: messages come in, and what must be stored and sent comes out, with no I/O. */
package dev.weft.allocator.pool;
