package dev.weft.client.slurm;

import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import tools.jackson.databind.node.ObjectNode;

/** A batch job's class and how it saves: what --requeue implies, overridden by Weft's own options. */
final class SpotOptions {
    @Option(
            names = "--class",
            paramLabel = "CLASS",
            description = "on_demand, or spot, which may be stopped. Default: spot with --requeue.")
    private @Nullable String jobClass;

    @Option(
            names = "--checkpoint",
            paramLabel = "MODE",
            description = "cooperative if the job saves when asked, or none, which --requeue implies.")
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

    /** Slurm requeues a job that is preempted or loses its node, and not one that fails. So does the spot class. */
    void addTo(ObjectNode job, boolean requeues, List<String> notes) {
        ObjectNode checkpoint = job.objectNode()
                .put("mode", mode)
                .put("signal", signal)
                .put("interval", interval)
                .put("grace", grace)
                .removeNulls();
        if (jobClass != null) {
            job.put("class", jobClass);
        } else if (requeues) {
            job.put("class", "spot");
            notes.add("--requeue makes this a spot job, which is started again if it is preempted or loses a host."
                    + " To change that, give --class. If it saves when asked, give --checkpoint cooperative, and"
                    + " perhaps --checkpoint-signal, --checkpoint-interval and --checkpoint-grace");
        }
        if (requeues && mode == null && job.path("class").asString("").equals("spot")) {
            checkpoint.put("mode", "none");
        }
        if (!checkpoint.isEmpty()) {
            job.set("checkpoint", checkpoint);
        }
    }
}
