package dev.weft.admission.queues;

import java.util.List;

/** Tells what a pool's services may come to hold. */
public interface PoolServices {
    /** A service's GPUs at its {@code maxReplicas}. */
    record Ceiling(String service, String queue, int gpus) {}

    List<Ceiling> ceilingsIn(String pool);
}
