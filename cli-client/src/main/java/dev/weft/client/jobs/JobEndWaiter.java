package dev.weft.client.jobs;

import dev.weft.client.api.Api;
import dev.weft.client.api.ApiFailure;
import dev.weft.client.api.EventStream;
import dev.weft.client.api.Query;
import dev.weft.client.api.WaitBudget;
import dev.weft.client.command.Endpoint;
import dev.weft.client.command.OutageTolerance;
import dev.weft.contracts.jobs.JobView;
import java.io.PrintWriter;
import java.time.Duration;
import tools.jackson.databind.JsonNode;

/**
 * Waits for a job to end, using the event stream, or polling while that is unavailable. It survives a restart of the
 * stack.
 */
public final class JobEndWaiter {
    private final Endpoint stack;
    private final OutageTolerance outage;

    public JobEndWaiter(Endpoint stack, Duration longestOutage, PrintWriter notes) {
        this.stack = stack;
        this.outage = new OutageTolerance(longestOutage, notes);
    }

    /** Returns the job once it has ended, or as it was last seen when {@code budget} ran out. */
    public JsonNode awaitEnd(String id, JsonNode lastSeen, WaitBudget budget) {
        JsonNode job = hasEnded(lastSeen) ? lastSeen : refresh(id, lastSeen);
        while (!hasEnded(job) && !budget.isSpent()) {
            if (!awaitEndEvent(id, budget)) {
                budget.pause();
            }
            job = refresh(id, job);
        }
        return job;
    }

    private boolean awaitEndEvent(String id, WaitBudget budget) {
        Query ends = Query.NONE.with("job", id).with("state", "succeeded,failed,cancelled");
        try (EventStream events = stack.api().jobs().events(ends, budget)) {
            // The job may have ended before the stream began.
            return hasEnded(stack.api().jobs().get(id)) || events.next(budget).isPresent();
        } catch (ApiFailure noStream) {
            return false;
        }
    }

    private JsonNode refresh(String id, JsonNode lastSeen) {
        try {
            JsonNode job = stack.api().jobs().get(id);
            outage.end();
            return job;
        } catch (ApiFailure failure) {
            outage.tolerate(failure);
            return lastSeen;
        }
    }

    private static boolean hasEnded(JsonNode job) {
        return Api.read(job, JobView.class).state().hasEnded();
    }
}
