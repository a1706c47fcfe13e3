package dev.weft.client.jobs;

import dev.weft.client.api.Api;
import dev.weft.client.command.DisplayFormat;
import dev.weft.client.console.Output;
import dev.weft.contracts.api.Page;
import dev.weft.contracts.jobs.JobView;
import java.util.List;
import tools.jackson.databind.JsonNode;

/** The output of the commands that take one id or several. */
final class JobLines {
    private JobLines() {}

    /** A line for each job. As JSON, one id gives its job, and several give a list. */
    static void print(Output output, List<JsonNode> jobs, int idsGiven) {
        if (idsGiven == 1 && jobs.isEmpty()) {
            return;
        }
        output.print(
                idsGiven == 1 ? jobs.get(0) : new Page<>(jobs, null),
                out -> Api.read(jobs, JobView.class).forEach(job -> out.println(DisplayFormat.status(job))));
    }
}
