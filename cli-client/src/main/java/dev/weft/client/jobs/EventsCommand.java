package dev.weft.client.jobs;

import dev.weft.client.api.Api;
import dev.weft.client.api.ApiFailure;
import dev.weft.client.api.EventStream;
import dev.weft.client.api.WaitBudget;
import dev.weft.client.command.ClientCommand;
import dev.weft.client.command.Endpoint;
import dev.weft.client.command.OutageTolerance;
import dev.weft.client.console.CommandException;
import dev.weft.client.console.Output;
import dev.weft.client.console.Text;
import dev.weft.contracts.jobs.JobEvent;
import dev.weft.contracts.jobs.Reason;
import java.io.PrintWriter;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;
import tools.jackson.databind.JsonNode;

@Command(name = "events", description = "Print jobs' changes of state and warnings as they happen, one on each line.")
public final class EventsCommand extends ClientCommand {

    @Parameters(paramLabel = "ID", description = "Only these jobs or arrays.")
    private List<String> ids = new ArrayList<>();

    @Mixin
    private FilterOptions filter;

    @Option(
            names = "--after",
            paramLabel = "EVENT",
            description = "Start after the event with this id. Default: from now on.")
    private @Nullable String lastEventId;

    @Option(names = "--limit", paramLabel = "N", description = "Stop after this many events.")
    private long eventsLeft = Long.MAX_VALUE;

    @Option(names = "--warnings", description = "With --json, print warnings too.")
    private boolean warningsInJson;

    @Mixin
    private Output output;

    @Spec
    private CommandSpec command;

    @Override
    protected void checkInput() {
        if (eventsLeft < 1) {
            throw CommandException.badInput("--limit must be at least 1, and is " + eventsLeft);
        }
    }

    @Override
    protected int run(Endpoint stack) {
        follow(stack.api());
        var outage = new WaitBudget(OutageTolerance.LONGEST);
        while (eventsLeft > 0) {
            outage.pause();
            try {
                follow(stack.api());
                outage = new WaitBudget(OutageTolerance.LONGEST);
            } catch (ApiFailure failure) {
                if (failure.kind() == ApiFailure.Kind.REFUSED || outage.isSpent()) {
                    throw failure;
                }
            }
        }
        return ExitCode.OK;
    }

    /** Prints one connection's events, and notes where the next must resume. */
    private void follow(Api api) {
        var forever = new WaitBudget(ChronoUnit.FOREVER.getDuration());
        PrintWriter out = command.commandLine().getOut();
        try (EventStream events =
                api.jobs().events(filter.query().withEach("job", ids).with("after", lastEventId), forever)) {
            while (eventsLeft > 0) {
                JsonNode event = events.next(forever).orElse(null);
                if (event == null) {
                    break;
                } else if (event.hasNonNull("warning") && output.isJson() && !warningsInJson) {
                    // A program that has not asked for warnings takes each line for a change of state.
                    continue;
                }
                output.print(event, text -> text.println(line(Api.read(event, JobEvent.class))));
                // A write error means that the reader has gone, as in 'weft events | head'.
                eventsLeft = out.checkError() ? 0 : eventsLeft - 1;
            }
            lastEventId = events.lastId().orElse(lastEventId);
        }
    }

    private static String line(JobEvent event) {
        Reason said = event.changesState() ? event.reason() : event.warning();
        return Text.printable("%d  %s  %s (%s) %s%s"
                .formatted(
                        event.id(),
                        event.at().truncatedTo(ChronoUnit.SECONDS),
                        event.jobId(),
                        event.name(),
                        event.changesState() ? event.state().wireName() : "warning",
                        said == null ? "" : ": " + said.message()));
    }
}
