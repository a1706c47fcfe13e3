/** Finds a host's GPUs and reads their state, or makes pretend ones. */
package dev.weft.executor.gpus;
