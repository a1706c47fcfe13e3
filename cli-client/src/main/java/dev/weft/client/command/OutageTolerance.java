package dev.weft.client.command;

import dev.weft.client.api.ApiFailure;
import dev.weft.client.api.WaitBudget;
import java.io.PrintWriter;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Puts up with a stack that does not answer, for long enough that it can be restarted. */
public final class OutageTolerance {
    public static final Duration LONGEST = Duration.ofMinutes(2);

    private final Duration longest;
    private final PrintWriter notes;
    private @Nullable WaitBudget patience;
    private boolean toldOfLimit;

    public OutageTolerance(Duration longest, PrintWriter notes) {
        this.longest = longest;
        this.notes = notes;
    }

    /** Throws the failure if it is a refusal, or if the outage has lasted too long. A user's own limit is waited out. */
    public void endure(ApiFailure failure) {
        if (failure.kind() == ApiFailure.Kind.BUSY) {
            if (!toldOfLimit) {
                notes.println("You have too many logs and streams open. Waiting for one to close.");
            }
            toldOfLimit = true;
            end();
            return;
        }
        if (failure.kind() == ApiFailure.Kind.REFUSED || (patience != null && patience.isSpent())) {
            throw failure;
        }
        if (patience == null) {
            patience = new WaitBudget(longest);
            notes.println("Weft does not answer. Waiting up to " + DisplayFormat.span(longest) + " for it to come back.");
        }
    }

    public void end() {
        patience = null;
    }
}
