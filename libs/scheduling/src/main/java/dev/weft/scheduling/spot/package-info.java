/** Frees GPUs for waiting work, by preempting or moving spot jobs and by recalling replicas that borrow a guarantee. */
package dev.weft.scheduling.spot;
