package dev.weft.admission.queues;

import java.util.List;

/** Gives the most GPUs that each service of a pool may hold. */
public interface PoolServices {
    /** A service's GPUs at its {@code maxReplicas}. */
    record Ceiling(String service, String queue, int gpus) {}

    List<Ceiling> ceilingsIn(String pool);
}
