/** Keeps each service's replicas at the number and the spec that it wants, and says where its requests may go. */
package dev.weft.allocator.pool.services;
