package dev.weft.client.jobs;

import dev.weft.client.api.Api;
import dev.weft.client.command.ClientCommand;
import dev.weft.client.command.DeadlineText;
import dev.weft.client.command.DisplayFormat;
import dev.weft.client.command.Endpoint;
import dev.weft.client.console.CommandException;
import dev.weft.client.console.LauncherScript;
import dev.weft.client.console.Output;
import dev.weft.client.console.Table;
import dev.weft.contracts.api.Page;
import dev.weft.contracts.jobs.Attempt;
import dev.weft.contracts.jobs.JobView;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import tools.jackson.databind.JsonNode;

@Command(name = "jobs", description = "List jobs, newest first, with the reason why each waits or failed.")
public final class JobsCommand extends ClientCommand {
    @Mixin
    private FilterOptions filter;

    @Option(names = "--arrays", description = "List whole arrays in place of jobs.")
    private boolean arrays;

    @Option(names = "--idle", description = "Only running jobs whose GPUs are all idle, with how long they have been.")
    private boolean idle;

    @Option(names = "--limit", paramLabel = "N", description = "The most jobs to list. Default: ${DEFAULT-VALUE}.")
    private int limit = 100;

    @Mixin
    private Output output;

    @Override
    protected void checkInput() {
        if (limit < 1) {
            throw CommandException.badInput("--limit must be at least 1, and is " + limit);
        } else if (idle && arrays) {
            throw CommandException.badInput("--idle lists jobs, so it cannot be given with --arrays");
        }
    }

    @Override
    protected int run(Endpoint stack) {
        Page<JsonNode> jobs = arrays
                ? stack.api().jobs().arrays(filter.query(), limit)
                : stack.api().jobs().list(filter.query().with("idle", idle ? "true" : null), limit);
        output.print(
                jobs,
                out -> table(Api.read(jobs.items(), JobView.class), Instant.now())
                        .print(out, LauncherScript.columns()));
        if (jobs.next() != null) {
            output.err()
                    .println("There are older jobs than the " + jobs.items().size()
                            + " shown. Raise --limit to see them.");
        }
        return ExitCode.OK;
    }

    private Table table(List<JobView> jobs, Instant now) {
        Table table = new Table()
                .row("ID", "NAME", "USER", "STATE", "GPUS", "PRIORITY", "AGE", idle ? "IDLE" : "RAN", "REASON");
        for (JobView job : jobs) {
            Attempt latest = job.attempts().isEmpty()
                    ? null
                    : job.attempts().get(job.attempts().size() - 1);
            table.row(
                    job.id(),
                    job.spec().name(),
                    job.user(),
                    job.state().wireName(),
                    latest == null || job.spec().resources().gpuFraction() != null
                            ? DisplayFormat.gpus(job.spec().resources())
                            : latest.gpus().size(),
                    job.spec().policy().priority(),
                    DisplayFormat.span(Duration.between(job.submittedAt(), now)),
                    idle ? idleTime(latest) : runTime(latest, now),
                    remarks(job, now));
        }
        return table;
    }

    private static String idleTime(@Nullable Attempt attempt) {
        return attempt == null || attempt.idleFor() == null
                ? DisplayFormat.NONE
                : DisplayFormat.span(attempt.idleFor());
    }

    /** The deadline comes first, since a long line is cut. */
    private static String remarks(JobView job, Instant now) {
        String why = job.reason() == null
                ? DisplayFormat.progress(job)
                : job.reason().message();
        return DeadlineText.standing(job, now)
                .map(standing -> "deadline: " + standing + (why.isEmpty() ? "" : "; " + why))
                .orElse(why);
    }

    private static String runTime(@Nullable Attempt attempt, Instant now) {
        if (attempt == null || attempt.startedAt() == null) {
            return DisplayFormat.NONE;
        }
        return DisplayFormat.span(
                Duration.between(attempt.startedAt(), Objects.requireNonNullElse(attempt.endedAt(), now)));
    }
}
