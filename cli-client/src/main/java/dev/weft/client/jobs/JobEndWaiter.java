package dev.weft.client.jobs;

import dev.weft.client.api.Api;
import dev.weft.client.api.ApiFailure;
import dev.weft.client.api.EventStream;
import dev.weft.client.api.WaitBudget;
import dev.weft.client.api.Query;
import dev.weft.client.command.Endpoint;
import dev.weft.client.command.OutageTolerance;
import dev.weft.contracts.jobs.JobView;
import java.io.PrintWriter;
import java.time.Duration;
import tools.jackson.databind.JsonNode;

/** Waits for jobs on the stream of events, or by polling while it cannot be had, and rides out a restart of the stack. */
final class JobEndWaiter {
    private final Endpoint stack;
    private final OutageTolerance outage;

    JobEndWaiter(Endpoint stack, Duration longestOutage, PrintWriter notes) {
        this.stack = stack;
        this.outage = new OutageTolerance(longestOutage, notes);
    }

    /** Returns the job once it has ended, or as it was last seen when {@code patience} ran out. */
    JsonNode awaitEnd(String id, JsonNode lastSeen, WaitBudget patience) {
        JsonNode job = hasEnded(lastSeen) ? lastSeen : refresh(id, lastSeen);
        while (!hasEnded(job) && !patience.isSpent()) {
            if (!hearOfEnd(id, patience)) {
                patience.pause();
            }
            job = refresh(id, job);
        }
        return job;
    }

    private boolean hearOfEnd(String id, WaitBudget patience) {
        Query ends = Query.NONE.with("job", id).with("state", "succeeded,failed,cancelled");
        try (EventStream events = stack.api().jobs().events(ends, patience)) {
            // The job may have ended before the stream began.
            return hasEnded(stack.api().jobs().get(id)) || events.next(patience).isPresent();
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
            outage.endure(failure);
            return lastSeen;
        }
    }

    private static boolean hasEnded(JsonNode job) {
        return Api.read(job, JobView.class).state().hasEnded();
    }
}
