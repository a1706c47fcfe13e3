/** Knows where jobs have saved, and which hosts can read it. */
package dev.weft.allocator.checkpoints;
