package dev.weft.client.jobs;

import dev.weft.client.api.Api;
import dev.weft.client.api.ApiFailure;
import dev.weft.client.api.LogPosition;
import dev.weft.client.api.Query;
import dev.weft.client.api.WaitBudget;
import dev.weft.client.command.DisplayFormat;
import dev.weft.client.command.Endpoint;
import dev.weft.client.command.OutageTolerance;
import dev.weft.contracts.jobs.Attempt;
import dev.weft.contracts.jobs.JobView;
import dev.weft.contracts.jobs.Outcome;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.time.temporal.ChronoUnit;

/** Prints the output of a job's attempts in turn, each byte once, however often the connection breaks. */
final class JobLogFollower {
    /** Every job has this reason for a moment after submission, so it is not printed. */
    private static final String JUST_SUBMITTED = "pending";

    private final Endpoint stack;
    private final String id;
    private final PrintStream out;
    private final PrintWriter notes;
    private final OutageTolerance outage;
    private int attemptsPrinted;
    private LogPosition position = new LogPosition();
    private String lastReasonPrinted = JUST_SUBMITTED;

    JobLogFollower(Endpoint stack, String id, PrintStream out, PrintWriter notes) {
        this.stack = stack;
        this.id = id;
        this.out = out;
        this.notes = notes;
        this.outage = new OutageTolerance(OutageTolerance.LONGEST, notes);
    }

    JobView followUntilEnd() {
        var budget = new WaitBudget(ChronoUnit.FOREVER.getDuration());
        while (true) {
            try {
                JobView job = read();
                while (attemptsPrinted < job.attempts().size()
                        && print(job.attempts().get(attemptsPrinted))) {
                    job = read();
                }
                outage.end();
                if (job.state().hasEnded() && attemptsPrinted == job.attempts().size()) {
                    return job;
                }
                explainWait(job);
            } catch (ApiFailure failure) {
                outage.tolerate(failure);
            }
            budget.pause();
        }
    }

    /** Returns whether the attempt has ended and all its output is printed. */
    private boolean print(Attempt attempt) {
        if (attempt.endedAt() == null) {
            // A log may be followed for days, so the next failure must count as a new outage.
            outage.end();
        }
        long before = position.pieces();
        try {
            stack.api().jobs().copyLogs(id, true, Query.NONE.with("attempt", attempt.number()), position, out);
        } catch (ApiFailure failure) {
            if (position.pieces() > before) {
                outage.end();
            }
            if (attempt.outcome() != Outcome.LOST || failure.kind() == ApiFailure.Kind.BUSY) {
                throw failure;
            }
            notes.println("The rest of attempt " + attempt.number() + "'s output was lost with its host.");
        }
        // copyLogs also returns when our standard output is closed, so the attempt may still be running.
        if (read().attempts().get(attemptsPrinted).endedAt() == null) {
            return false;
        }
        attemptsPrinted++;
        position = new LogPosition();
        lastReasonPrinted = JUST_SUBMITTED;
        return true;
    }

    /** Prints the reason only when its code changes, because the numbers in its message change all the time. */
    private void explainWait(JobView job) {
        if (job.reason() != null && !job.reason().code().equals(lastReasonPrinted)) {
            lastReasonPrinted = job.reason().code();
            notes.println(DisplayFormat.status(job));
        }
    }

    private JobView read() {
        return Api.read(stack.api().jobs().get(id), JobView.class);
    }
}
