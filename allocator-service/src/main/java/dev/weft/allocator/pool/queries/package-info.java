/** Answers the API's and the metrics' questions about a pool, without changing it. */
package dev.weft.allocator.pool.queries;
