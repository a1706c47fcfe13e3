/** Runs attempts as containers, and keeps track of them across restarts of the executor and of the engine. */
package dev.weft.executor.container;
