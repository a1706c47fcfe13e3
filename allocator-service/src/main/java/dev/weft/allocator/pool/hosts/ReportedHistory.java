package dev.weft.allocator.pool.hosts;

import dev.weft.contracts.bus.AttemptHistory;
import dev.weft.contracts.bus.AttemptHistory.Part;
import dev.weft.contracts.bus.AttemptId;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/**
 * The past attempts that one host has reported since a restore, page by page. They are not stored, so a new leader asks
 * for them again.
 */
public final class ReportedHistory {
    /** Bounds the memory that one host's history can take: two attempts a minute on each of 8 GPUs, for a week. */
    public static final int MAX_PARTS = 160_000;

    private final List<Part> parts = new ArrayList<>();
    private final Set<String> peers = new TreeSet<>();
    private String lastKey = AttemptHistory.START;
    private boolean closed;

    public void add(Part part) {
        parts.add(part);
        peers.addAll(part.assignment().hosts());
    }

    public void continueAfter(AttemptId id) {
        lastKey = AttemptHistory.key(id);
    }

    public void close() {
        closed = true;
    }

    /** Whether the host is asked for no more pages, because it has sent the last or its history {@link #isTooLong}. */
    public boolean isClosed() {
        return closed;
    }

    /** Whether the host may remember attempts for which there is no room here. */
    public boolean isTooLong() {
        return parts.size() >= MAX_PARTS;
    }

    public List<Part> parts() {
        return parts;
    }

    /** Every host that took part in one of these attempts. */
    public Set<String> peers() {
        return peers;
    }

    /** The key after which the next page starts. */
    public String lastKey() {
        return lastKey;
    }
}
