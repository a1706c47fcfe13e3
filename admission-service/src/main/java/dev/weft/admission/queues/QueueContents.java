package dev.weft.admission.queues;

import java.util.Optional;

/** A store of things that belong to queues. A queue that has any can be neither deleted nor moved to another pool. */
public interface QueueContents {
    /** What the queue has here, such as "3 unended jobs". */
    Optional<String> in(String queue);

    /** Whether these things stop their queue from moving to another pool. */
    default boolean needsThePool() {
        return true;
    }
}
