/** Stops and moves spot jobs, and recalls replicas that borrow a guarantee, for work that then starts. */
package dev.weft.scheduling.spot;
