/** Forwards a request to the inner service that answers it, and streams the reply back. */
package dev.weft.gateway.forwarding;
