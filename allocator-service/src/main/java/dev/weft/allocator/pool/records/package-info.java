/**
 * The one owner of a pool's jobs and hosts, which applies every change to them and notes what must be stored and sent.
 */
package dev.weft.allocator.pool.records;
