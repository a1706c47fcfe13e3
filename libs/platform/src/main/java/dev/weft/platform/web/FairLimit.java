package dev.weft.platform.web;

import dev.weft.contracts.access.Role;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.springframework.http.HttpStatus;

/**
 * A limit on what is open at once, which no user can use up: the more places a user holds, the more must stay free for
 * the others. Many users together can fill it.
 */
public final class FairLimit {
    private final int heldPerFree;
    private final Map<Holder, Integer> held = new HashMap<>();
    private int free;

    /** With the role, so that a viewer's token takes nothing from the user whose name it has. */
    private record Holder(String user, Role role) {
        Holder(Caller caller) {
            this(caller.user(), caller.role());
        }
    }

    /** A place that is taken until it is closed. */
    public interface Place extends AutoCloseable {
        @Override
        void close();
    }

    /** A user gets at most half of the places that the others leave. */
    public FairLimit(int places) {
        this(places, 1);
    }

    /** A user must leave one place free for every {@code heldPerFree} that they hold. */
    public FairLimit(int places, int heldPerFree) {
        this.free = places;
        this.heldPerFree = heldPerFree;
    }

    public synchronized Optional<Place> take(Caller caller) {
        if (heldBy(caller) / heldPerFree >= free) {
            return Optional.empty();
        }
        var holder = new Holder(caller);
        held.merge(holder, 1, Integer::sum);
        free--;
        return Optional.of(() -> giveBack(holder));
    }

    /** Refuses with 429 and {@code code} if there is no place. {@code things} is a plural, such as "logs". */
    public synchronized Place take(Caller caller, String code, String things) {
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
