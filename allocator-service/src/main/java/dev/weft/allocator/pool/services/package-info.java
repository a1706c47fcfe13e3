/**
 * Scales each service's replicas, rolls out its new versions, and publishes the endpoints that its requests may go to.
 */
package dev.weft.allocator.pool.services;
