package dev.weft.scheduling.pool;

import java.time.Instant;

/**
 * The latest start that meets the deadline of a job, or of several identical ones.
 *
 * @param job the first of them
 * @param width the GPUs of each
 * @param gpus those that they need together, which is more than one's if several must run side by side
 * @param gpusAhead those that other deadlines are planned to hold at that time
 */
public record DeadlineBooking(Job job, int width, int gpus, int gpusAhead, Instant startBy, Instant due) {}
