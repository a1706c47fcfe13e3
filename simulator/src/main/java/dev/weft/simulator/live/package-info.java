/** Steps the production scheduler through a scenario, on a simulated clock. */
package dev.weft.simulator.live;
