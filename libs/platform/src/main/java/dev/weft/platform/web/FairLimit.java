package dev.weft.platform.web;

import dev.weft.contracts.access.Role;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.springframework.http.HttpStatus;

/**
 * Limits how many requests or streams are open at once, so that no single user can take them all: the more slots a user
 * holds, the more must stay free for others. Many users together can fill it.
 */
public final class FairLimit {
    private final int heldPerFree;
    private final Map<Holder, Integer> held = new HashMap<>();
    private int free;

    /**
     * The role is part of the key, so that a viewer's token does not use up the slots of the user with the same name.
     */
    private record Holder(String user, Role role) {
        Holder(Caller caller) {
            this(caller.user(), caller.role());
        }
    }

    /** A slot, which is held until it is closed. */
    public interface Slot extends AutoCloseable {
        @Override
        void close();
    }

    /** A user gets at most half of the slots that the others leave. */
    public FairLimit(int slots) {
        this(slots, 1);
    }

    /** A user must leave one slot free for every {@code heldPerFree} that they hold. */
    public FairLimit(int slots, int heldPerFree) {
        this.free = slots;
        this.heldPerFree = heldPerFree;
    }

    public synchronized Optional<Slot> take(Caller caller) {
        if (heldBy(caller) / heldPerFree >= free) {
            return Optional.empty();
        }
        var holder = new Holder(caller);
        held.merge(holder, 1, Integer::sum);
        free--;
        return Optional.of(() -> giveBack(holder));
    }

    /** Refuses with 429 and {@code code} if no slot is free. {@code things} is a plural, such as "logs". */
    public synchronized Slot take(Caller caller, String code, String things) {
        return take(caller)
                .orElseThrow(() -> new ApiException(
                        HttpStatus.TOO_MANY_REQUESTS,
                        code,
                        "%s has %d %s open, and there is no room for more; try again"
                                .formatted(caller.user(), heldBy(caller), things)));
    }

    public synchronized int heldBy(Caller caller) {
        return held.getOrDefault(new Holder(caller), 0);
    }

    private synchronized void giveBack(Holder holder) {
        held.computeIfPresent(holder, (same, count) -> count == 1 ? null : count - 1);
        free++;
    }
}
