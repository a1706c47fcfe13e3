package dev.weft.client.jobs;

import dev.weft.client.api.Api;
import dev.weft.client.command.ClientCommand;
import dev.weft.client.command.DeadlineText;
import dev.weft.client.command.DisplayFormat;
import dev.weft.client.command.Endpoint;
import dev.weft.client.console.Output;
import dev.weft.client.console.Table;
import dev.weft.contracts.jobs.Estimate;
import dev.weft.contracts.jobs.Isolation;
import dev.weft.contracts.jobs.JobArray;
import dev.weft.contracts.jobs.JobSpec;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.JobView;
import dev.weft.contracts.jobs.ResourceSpec;
import dev.weft.contracts.json.ByteSizes;
import java.math.BigDecimal;
import java.math.MathContext;
import java.time.Instant;
import java.util.Locale;
import java.util.Optional;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;

@Command(name = "show", description = "Show all that is known about a job.")
public final class ShowCommand extends ClientCommand {
    @Parameters(paramLabel = "ID", description = "The job.")
    private String id;

    @Mixin
    private Output output;

    @Override
    protected int run(Endpoint stack) {
        JsonNode job = stack.api().jobs().get(id);
        output.print(job, out -> describe(Api.read(job, JobView.class)).print(out));
        return ExitCode.OK;
    }

    private static Table describe(JobView job) {
        Table table = new Table()
                .row("Job", job.id())
                .row("Name", job.spec().name())
                .row("State", job.state().wireName());
        if (job.reason() != null) {
            table.row("Reason", job.reason().message() + " (" + job.reason().code() + ")");
        }
        if (job.expectedStart() != null) {
            table.row("Expected start", DisplayFormat.moment(job.expectedStart()));
        }
        if (job.latestStart() != null) {
            table.row("Latest start", DisplayFormat.latestStart(job.latestStart()));
        }
        if (job.expectedEnd() != null) {
            table.row("Expected end", DisplayFormat.moment(job.expectedEnd()));
        }
        Instant finishBy = job.spec().policy().finishBy();
        if (finishBy != null) {
            table.row(
                    "Finish by",
                    DisplayFormat.moment(finishBy) + ", "
                            + DeadlineText.standing(job, Instant.now()).orElseThrow());
            limitNote(job).ifPresent(note -> table.row("Note", note));
        }
        table.row("Submitted", DisplayFormat.moment(job.submittedAt()) + " by " + job.user());
        table.row("Queue", job.spec().queue() + ", in pool " + job.pool());
        if (!job.spec().queues().isEmpty()) {
            table.row("Queues named", String.join(", ", job.spec().queues()));
        }
        addDependenciesAndArray(table, job);
        addSpec(table, job.spec());
        table.row("Estimate", describe(job.estimate(), job.spec()));
        job.attempts().forEach(attempt -> AttemptRows.addTo(table, attempt));
        return table;
    }

    private static Optional<String> limitNote(JobView job) {
        Instant now = Instant.now();
        if (job.state() == JobState.QUEUED || job.state() == JobState.STARTING) {
            return DeadlineText.limitNote(job.spec().policy(), now);
        }
        return job.state() != JobState.RUNNING || job.attempts().isEmpty()
                ? Optional.empty()
                : Optional.ofNullable(
                                job.attempts().get(job.attempts().size() - 1).startedAt())
                        .flatMap(start -> DeadlineText.limitNote(job.spec().policy(), start, now));
    }

    private static void addDependenciesAndArray(Table table, JobView job) {
        job.after().forEach(id -> table.row("After", id));
        job.afterAny().forEach(id -> table.row("After any end of", id));
        Optional.ofNullable(job.spec().policy().notBefore())
                .ifPresent(time -> table.row("Not before", DisplayFormat.moment(time)));
        JobArray array = job.array();
        if (array != null) {
            String place = job.standsForArray()
                    ? DisplayFormat.progress(job)
                    : "index " + array.index() + " of the " + array.count() + " jobs in " + array.id();
            table.row(
                    "Array",
                    place + (array.maxRunning() == null ? "" : "; at most " + array.maxRunning() + " at once"));
        }
    }

    static String describe(Estimate estimate, JobSpec spec) {
        return String.format(
                Locale.ROOT,
                "%s %s, p90 %s (%s)",
                rounded(estimate.p50GpuHours()),
                spec.resources().holdsWholeGpus() ? "GPU-hours" : "hours",
                rounded(estimate.p90GpuHours()),
                estimate.basis().wireName());
    }

    private static String rounded(double gpuHours) {
        return BigDecimal.valueOf(gpuHours)
                .round(new MathContext(3))
                .stripTrailingZeros()
                .toPlainString();
    }

    private static void addCoresAndMemory(Table table, ResourceSpec resources) {
        if (resources.requestedCpus() > 0) {
            table.row("Cores", resources.requestedCpus());
        }
        if (resources.requestedMemoryBytes() > 0) {
            table.row(
                    "Memory",
                    ByteSizes.format(resources.requestedMemoryBytes())
                            + (resources.memory() == null ? ", a soft share" : ", a hard limit"));
        }
    }

    private static void addSpec(Table table, JobSpec spec) {
        if (spec.launch().image() != null) {
            table.row("Image", spec.launch().image());
        }
        if (!spec.launch().command().isEmpty()) {
            table.row("Command", DisplayFormat.command(spec.launch().command()));
        }
        if (spec.launch().bundle() != null) {
            table.row("Bundle", spec.launch().bundle());
        }
        if (spec.launch().workdir() != null) {
            table.row("Workdir", spec.launch().workdir());
        }
        spec.launch().env().forEach((name, value) -> table.row("Env", name + "=" + value));
        spec.launch().secretEnv().forEach((name, secret) -> table.row("Env", name + " from the secret " + secret));
        spec.launch()
                .mounts()
                .forEach(mount -> table.row(
                        "Mount", mount.source() + " at " + mount.target() + (mount.readOnly() ? ", read-only" : "")));
        spec.labels().forEach((key, value) -> table.row("Label", key + "=" + value));
        spec.features().forEach((name, value) -> table.row("Feature", name + "=" + value));
        table.row(
                        "Type",
                        spec.type().wireName() + ", " + spec.policy().jobClass().wireName())
                .row(
                        "GPUs",
                        DisplayFormat.gpus(spec.resources())
                                + (spec.resources().isolation() == Isolation.EXCLUSIVE ? ", on hosts of its own" : ""));
        addCoresAndMemory(table, spec.resources());
        table.row("Priority", spec.policy().priority());
        if (spec.policy().checkpoint() != null) {
            table.row("Checkpoint", spec.policy().checkpoint().mode().wireName());
        }
        if (!spec.ports().isEmpty()) {
            table.row(
                    "Ports",
                    String.join(", ", spec.ports().stream().map(String::valueOf).toList()));
        }
        if (spec.policy().idleTimeout() != null) {
            table.row("Idle timeout", DisplayFormat.span(spec.policy().idleTimeout()));
        }
        if (spec.policy().noOutputTimeout() != null) {
            table.row("No-output timeout", DisplayFormat.span(spec.policy().noOutputTimeout()));
        }
        if (spec.policy().retries() > 0) {
            table.row("Retries", spec.policy().retries());
        }
        if (spec.policy().timeLimit() != null) {
            table.row("Time limit", DisplayFormat.span(spec.policy().timeLimit()));
        }
    }
}
