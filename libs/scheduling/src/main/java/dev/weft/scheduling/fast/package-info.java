/**
 * The planner that is quick enough for every event: it lays out the services, prices the steps, and searches among
 * legal plans.
 */
package dev.weft.scheduling.fast;
