package dev.weft.client.jobs;

import dev.weft.client.command.ClientCommand;
import dev.weft.client.command.DeadlineText;
import dev.weft.client.command.DisplayFormat;
import dev.weft.client.command.Endpoint;
import dev.weft.client.console.Output;
import dev.weft.client.console.Text;
import dev.weft.contracts.jobs.JobView;
import dev.weft.contracts.jobs.PolicySpec;
import dev.weft.contracts.json.Json;
import dev.weft.contracts.json.Moments;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

@Command(
        name = "update",
        sortOptions = false,
        description = "Change the time limit, deadline or priority of a job, or of an array's unended jobs.")
public final class UpdateCommand extends ClientCommand {
    /** The second is Slurm's word. */
    private static final Set<String> REMOVALS = Set.of("none", "unlimited");

    @Parameters(paramLabel = "ID", description = "The job or array.")
    private String id;

    @Option(
            names = "--time-limit",
            paramLabel = "TIME",
            description = "The whole limit, from the job's start: 90m, 1:30:00, or none. A bare number is minutes.")
    private @Nullable String timeLimit;

    @Option(
            names = "--finish-by",
            paramLabel = "TIME",
            description = "Plan it to end by then: 07:00 in your time zone, an ISO time, +8h, or none.")
    private @Nullable String finishBy;

    @Option(
            names = "--priority",
            paramLabel = "N",
            description = "From 1 to the queue's maxPriority; higher goes first.")
    private @Nullable Integer priority;

    @Option(names = "--force", description = "As an admin, extend the time limit even if that breaks a reservation.")
    private boolean force;

    @Mixin
    private Output output;

    @Spec
    private CommandSpec command;

    @Override
    protected int run(Endpoint stack) {
        ObjectNode update = Json.MAPPER.createObjectNode();
        putOrRemove(update, "timeLimit", timeLimit);
        putOrRemove(update, "finishBy", Moments.inLocalZone(finishBy));
        if (priority != null) {
            update.put("priority", priority);
        }
        if (update.isEmpty()) {
            throw new ParameterException(command.commandLine(), "give --time-limit, --finish-by or --priority");
        }
        JsonNode job = stack.api().jobs().update(id, Json.write(update.put("force", force)));
        output.print(job, out -> out.println(Text.printable(id) + " has " + String.join(", ", changed(job))));
        return ExitCode.OK;
    }

    private static void putOrRemove(ObjectNode update, String field, @Nullable String value) {
        if (value != null) {
            update.put(field, REMOVALS.contains(value.toLowerCase(Locale.ROOT)) ? null : value);
        }
    }

    private List<String> changed(JsonNode job) {
        PolicySpec policy = Json.MAPPER.treeToValue(job, JobView.class).spec().policy();
        List<String> words = new ArrayList<>();
        if (timeLimit != null) {
            words.add(
                    policy.timeLimit() == null
                            ? "no time limit"
                            : "a time limit of " + DisplayFormat.span(policy.timeLimit()));
        }
        if (finishBy != null) {
            words.add(DeadlineText.ofReply(job).map("a deadline of "::concat).orElse("no deadline"));
        }
        if (priority != null) {
            words.add("priority " + policy.priority());
        }
        return words;
    }
}
