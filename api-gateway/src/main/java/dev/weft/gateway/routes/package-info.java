/** The routes in which the gateway does more than forward. */
package dev.weft.gateway.routes;
