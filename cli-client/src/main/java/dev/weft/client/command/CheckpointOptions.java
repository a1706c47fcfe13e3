package dev.weft.client.command;

import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import tools.jackson.databind.node.ObjectNode;

/** How a job saves its work. */
public final class CheckpointOptions {
    @Option(
            names = "--checkpoint",
            paramLabel = "MODE",
            description = "cooperative if the job saves when asked, or none.")
    private @Nullable String mode;

    @Option(
            names = "--checkpoint-signal",
            paramLabel = "SIGNAL",
            description = "Sent with each request to save, such as USR1.")
    private @Nullable String signal;

    @Option(
            names = "--checkpoint-interval",
            paramLabel = "TIME",
            description = "The time between saves. Default: the scheduler's choice.")
    private @Nullable String interval;

    @Option(
            names = "--checkpoint-grace",
            paramLabel = "TIME",
            description = "How long a save before a stop may take. Default: the host's setting.")
    private @Nullable String grace;

    public void addTo(ObjectNode job) {
        ObjectNode checkpoint = job.objectNode()
                .put("mode", mode)
                .put("signal", signal)
                .put("interval", interval)
                .put("grace", grace)
                .removeNulls();
        if (!checkpoint.isEmpty()) {
            KeyValueOptions.objectIn(job, "checkpoint").setAll(checkpoint);
        }
    }
}
