/** Turns hosts' reports, their silence and admins' orders into changes of a pool's records. */
package dev.weft.allocator.pool.monitoring;
