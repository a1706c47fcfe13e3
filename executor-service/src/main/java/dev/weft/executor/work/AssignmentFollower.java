package dev.weft.executor.work;

import dev.weft.contracts.bus.AssignmentSet;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps the newest assignment set that a host has been offered, and has its reconciler work towards that set. */
public final class AssignmentFollower {
    private static final Logger LOG = LoggerFactory.getLogger(AssignmentFollower.class);

    private final String host;
    private final Reconciler reconciler;
    private final String journalId;
    private final AtomicReference<@Nullable AssignmentSet> highest = new AtomicReference<>();
    private volatile boolean caughtUp;

    public AssignmentFollower(String host, Reconciler reconciler) {
        this.host = host;
        this.reconciler = reconciler;
        this.journalId = reconciler.snapshot().journalId();
    }

    /** Returns whether the set is meant for this host's journal. This is thread-safe. */
    public boolean offer(AssignmentSet set) {
        if (!set.journalId().equals(journalId)) {
            return false;
        }
        highest.updateAndGet(known -> known == null || known.version().isBefore(set.version()) ? set : known);
        return true;
    }

    /** Called once every set that was written before the executor started has been offered. This is thread-safe. */
    public void caughtUp() {
        caughtUp = true;
    }

    /** Takes one step, given the UUIDs of the GPUs that the host has now, in PCI order. */
    public void step(List<String> gpus) {
        boolean current = caughtUp && applyHighest();
        try {
            reconciler.reconcile(gpus, current);
        } catch (RuntimeException failure) {
            LOG.error("Host {} could not bring its work up to date, and will try again", host, failure);
        }
    }

    private boolean applyHighest() {
        AssignmentSet set = highest.get();
        try {
            if (set != null) {
                reconciler.apply(set);
            }
            return true;
        } catch (UncheckedIOException failure) {
            LOG.error("Host {} could not journal its assignments, and will try again", host, failure);
            return false;
        }
    }
}
