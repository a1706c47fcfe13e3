package dev.weft.client.slurm;

import dev.weft.client.command.CheckpointOptions;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import tools.jackson.databind.node.ObjectNode;

/** A batch job's class and how it saves: what --requeue implies, overridden by Weft's own options. */
final class SpotOptions {
    @Option(
            names = "--class",
            paramLabel = "CLASS",
            description =
                    "on_demand, or spot, which may be stopped. Default: spot with --requeue, which also implies --checkpoint none.")
    private @Nullable String jobClass;

    @Mixin
    private CheckpointOptions checkpoint;

    /** Slurm requeues a job that is preempted or loses its node, and not one that fails. So does the spot class. */
    void addTo(ObjectNode job, boolean requeues, List<String> notes) {
        checkpoint.addTo(job);
        if (jobClass != null) {
            job.put("class", jobClass);
        } else if (requeues) {
            job.put("class", "spot");
            notes.add("--requeue makes this a spot job, which is started again if it is preempted or loses a host."
                    + " To change that, give --class. If it saves when asked, give --checkpoint cooperative, and"
                    + " perhaps --checkpoint-signal, --checkpoint-interval and --checkpoint-grace");
        }
        if (requeues
                && job.path("class").asString("").equals("spot")
                && !job.path("checkpoint").has("mode")) {
            job.withObjectProperty("checkpoint").put("mode", "none");
        }
    }
}
