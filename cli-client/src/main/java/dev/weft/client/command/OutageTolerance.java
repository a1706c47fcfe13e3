package dev.weft.client.command;

import dev.weft.client.api.ApiFailure;
import dev.weft.client.api.WaitBudget;
import java.io.PrintWriter;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Decides whether to retry while a stack does not answer. It waits long enough for the stack to be restarted. */
public final class OutageTolerance {
    public static final Duration LONGEST = Duration.ofMinutes(2);

    private final Duration longest;
    private final PrintWriter notes;
    private @Nullable WaitBudget budget;
    private boolean limitReported;

    public OutageTolerance(Duration longest, PrintWriter notes) {
        this.longest = longest;
        this.notes = notes;
    }

    /**
     * Returns if the call should be retried. Throws the failure if it is a refusal, or if the outage has lasted too
     * long. A user who is at their limit of open streams waits with no time limit.
     */
    public void tolerate(ApiFailure failure) {
        if (failure.kind() == ApiFailure.Kind.BUSY) {
            if (!limitReported) {
                notes.println("You have too many logs and streams open. Waiting for one to close.");
            }
            limitReported = true;
            end();
            return;
        }
        if (failure.kind() == ApiFailure.Kind.REFUSED || (budget != null && budget.isSpent())) {
            throw failure;
        }
        if (budget == null) {
            budget = new WaitBudget(longest);
            notes.println(
                    "Weft does not answer. Waiting up to " + DisplayFormat.span(longest) + " for it to come back.");
        }
    }

    /** Call this when the stack has answered, so that the next failure starts a new outage. */
    public void end() {
        budget = null;
    }
}
