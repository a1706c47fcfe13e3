package dev.weft.gateway.description;

import static java.util.Objects.requireNonNull;

import dev.weft.contracts.jobs.Features;
import dev.weft.contracts.jobs.GpuIds;
import dev.weft.contracts.jobs.Isolation;
import dev.weft.contracts.jobs.JobClass;
import dev.weft.contracts.jobs.JobSpec;
import dev.weft.contracts.jobs.JobType;
import dev.weft.contracts.jobs.Mount;
import dev.weft.contracts.json.Json;
import io.swagger.v3.oas.models.media.Schema;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;

/** Describes a submission: a job's spec of which only the command or the image is needed. */
final class SubmissionSchema {
    private static final String EXAMPLE = """
            {"name": "hello", "command": ["sh", "-c", "echo hello from $CUDA_VISIBLE_DEVICES"],
             "gpus": 1, "priority": 5, "timeLimit": "10m"}""";

    private SubmissionSchema() {}

    static Schema<?> from(WireSchemas schemas) {
        Schema<Object> spec = schemas.object(JobSpec.class);
        spec.setRequired(null);
        spec.setDescription("Only command or image is needed.");
        spec.setAdditionalProperties(false);
        spec.addExample(Json.read(EXAMPLE, Map.class));

        field(spec, "command", "The program and its arguments. No shell reads them. Without it an image runs its own.");
        field(spec, "image", "A container image. Without one the job is a process on the host.");
        field(spec, "imagePullSecret", "The name of a secret that holds the registry's credentials.");
        field(spec, "secretEnv", "For each variable, the name of the secret that gives its value.");
        field(spec, "mounts", "Paths of the host that the container sees.")
                .setItems(schemas.object(Mount.class).required(List.of("source", "target")));
        field(spec, "checkpoint", "How the job survives being stopped. A spot job must name its mode.");
        field(spec, "isolation", "An exclusive job takes whole hosts.").setDefault(Isolation.SHARED.wireName());
        field(spec, "retries", "How often it is started again after it fails or is lost.")
                .setDefault(0);
        field(spec, "name", "The base name of the program or the image, if absent.")
                .setMaxLength(128);
        field(spec, "type", "Decides how the job's cost is estimated.").setDefault(JobType.TRAINING.wireName());
        field(spec, "queue", "Where the job waits. If absent, the token's defaultQueue, or else default.");
        field(spec, "labels", "Your own tags.");
        field(spec, "workdir", "An absolute path, on the host or in the container.");
        field(spec, "env", "Not WEFT_*, CUDA_VISIBLE_DEVICES, NVIDIA_VISIBLE_DEVICES or CUDA_DEVICE_ORDER.");
        field(spec, "gpus", "An exact count, or a range from which a power of two is picked.")
                .setDefault(1);
        field(spec, "gpuIds", "How CUDA_VISIBLE_DEVICES names the GPUs.").setDefault(GpuIds.INDEX.wireName());
        field(spec, "priority", "Higher goes first.")
                .minimum(BigDecimal.ONE)
                .maximum(BigDecimal.TEN)
                .setDefault(5);
        field(spec, "class", "An on-demand job is never preempted. A spot job may be stopped and queued again.")
                .setDefault(JobClass.ON_DEMAND.wireName());
        field(spec, "gpuHours", "Your own figure for the work.");
        field(spec, "timeLimit", "Stops the job after this long: PT90M, 90m or Slurm's 1:30:00.")
                .setFormat(null);
        field(
                spec,
                "features",
                "What drives the job's cost: " + String.join(", ", Features.names(JobType.TRAINING)) + ".");
        spec.addProperty(
                "after",
                WireSchemas.typed("array")
                        .items(WireSchemas.typed("string"))
                        .description("The ids of jobs or arrays that must succeed first."));
        spec.addProperty("array", array());
        return spec;
    }

    private static Schema<?> array() {
        return WireSchemas.typed("object")
                .description(
                        "Makes count jobs, each with its own WEFT_ARRAY_INDEX, of which at most maxRunning run at once.")
                .addProperty(
                        "count",
                        WireSchemas.typed("integer").minimum(BigDecimal.ONE).maximum(BigDecimal.valueOf(1000)))
                .addProperty("maxRunning", WireSchemas.typed("integer").minimum(BigDecimal.ONE))
                .addRequiredItem("count")
                .additionalProperties(false);
    }

    static Schema<?> field(Schema<?> spec, String name, String description) {
        return requireNonNull(spec.getProperties().get(name), name).description(description);
    }
}
