/**
 * Full mode: improves a legal plan with CP-SAT for a limited time, and proves an upper bound on every plan's objective.
 */
package dev.weft.optimizer;
