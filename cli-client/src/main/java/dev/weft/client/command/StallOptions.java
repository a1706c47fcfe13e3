package dev.weft.client.command;

import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import tools.jackson.databind.node.ObjectNode;

/** The time-outs that stop a job which is idle or hangs. */
public final class StallOptions {
    @Option(
            names = "--idle-timeout",
            paramLabel = "TIME",
            description = "Stop the job once all its GPUs have been idle for this long. Default: the queue's.")
    private @Nullable String idleTimeout;

    @Option(
            names = "--no-output-timeout",
            paramLabel = "TIME",
            description = "Stop the job once it has printed nothing for this long.")
    private @Nullable String noOutputTimeout;

    public void addTo(ObjectNode job) {
        job.setAll(job.objectNode()
                .put("idleTimeout", idleTimeout)
                .put("noOutputTimeout", noOutputTimeout)
                .removeNulls());
    }
}
