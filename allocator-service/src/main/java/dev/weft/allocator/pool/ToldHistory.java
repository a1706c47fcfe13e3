package dev.weft.allocator.pool;

import dev.weft.contracts.bus.AttemptHistory;
import dev.weft.contracts.bus.AttemptHistory.Part;
import dev.weft.contracts.bus.AttemptId;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** What one host has told this leader of its attempts since a restore. It is not stored: the next leader asks again. */
final class ToldHistory {
    private final List<Part> parts = new ArrayList<>();
    private final Set<String> peers = new TreeSet<>();
    private String lastKey = AttemptHistory.START;
    private boolean whole;

    void add(Part part) {
        parts.add(part);
        peers.addAll(part.assignment().hosts());
    }

    void continueAfter(AttemptId id) {
        lastKey = AttemptHistory.key(id);
    }

    void close() {
        whole = true;
    }

    List<Part> parts() {
        return parts;
    }

    /** The hosts of those attempts. */
    Set<String> peers() {
        return peers;
    }

    String lastKey() {
        return lastKey;
    }

    boolean isWhole() {
        return whole;
    }
}
