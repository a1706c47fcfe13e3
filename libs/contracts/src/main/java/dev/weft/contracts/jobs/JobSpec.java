package dev.weft.contracts.jobs;

import static dev.weft.contracts.schema.TextFormat.NAME;
import static dev.weft.contracts.schema.TextFormat.TEXT;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.Objects.requireNonNullElseGet;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.weft.contracts.schema.ApiField;
import dev.weft.contracts.schema.Bounds;
import dev.weft.contracts.schema.CrossChecked;
import dev.weft.contracts.schema.Format;
import dev.weft.contracts.schema.JsonField;
import dev.weft.contracts.tunnel.TunnelRequest;
import java.util.List;
import java.util.Map;

/** A job's description. In JSON, the fields of its three parts stand beside its own. */
public record JobSpec(
        @ApiField("The base name of the program or the image, if absent.") @Format(NAME)
        String name,

        @ApiField(value = "Decides how the job's cost is estimated.", orElse = "training")
        JobType type,

        @ApiField("Where the job waits. If absent, the token's defaultQueue, or else default.") @Format(NAME)
        String queue,

        @ApiField(
                value = "Several queues, in place of queue. The job goes to the one where it should start first.",
                expected = "an array of queues' names")
        @Bounds(max = 8)
        List<@Format(NAME) String> queues,

        @ApiField("Your own tags.") Map<@Format(NAME) String, @Format(TEXT) String> labels,

        @ApiField("What drives the job's cost: " + Features.NAMES + ".")
        Map<@Format(NAME) String, Object> features,

        @JsonUnwrapped LaunchSpec launch,
        @JsonUnwrapped ResourceSpec resources,
        @JsonUnwrapped PolicySpec policy,

        @ApiField(value = "The TCP ports that its owner may forward.", expected = "an array such as [8888]")
        @Bounds(max = 16)
        List<@Bounds(min = 1, max = TunnelRequest.MAX_PORT) Integer> ports)
        implements CrossChecked {
    public JobSpec {
        requireNonNull(type, "type");
        requireNonNull(queue, "queue");
        queues = List.copyOf(requireNonNullElse(queues, List.of()));
        name = requireNonNullElseGet(name, launch::defaultJobName);
        ports = List.copyOf(requireNonNullElse(ports, List.of()));
    }

    @Override
    public JobSpec crossCheck(JsonField given) {
        if (policy.idleTimeout() != null && resources.isCpuJob()) {
            throw given.child("idleTimeout")
                    .invalid("cannot be given for a CPU job, which has no GPUs: give it a noOutputTimeout instead");
        } else if (!queues.isEmpty() && given.child("queue").isPresent()) {
            throw given.child("queues").invalid("cannot be given beside queue: name one queue, or several");
        }
        return new JobSpec(
                name,
                type,
                queues.isEmpty() ? queue : queues.get(0),
                queues.stream().distinct().toList(),
                labels,
                Features.read(given.child("features"), type),
                launch,
                resources,
                policy,
                ports);
    }

    public JobSpec inQueue(String chosen) {
        return new JobSpec(name, type, chosen, queues, labels, features, launch, resources, policy, ports);
    }

    public JobSpec with(LaunchSpec changed) {
        return new JobSpec(name, type, queue, queues, labels, features, changed, resources, policy, ports);
    }

    public JobSpec with(PolicySpec changed) {
        return new JobSpec(name, type, queue, queues, labels, features, launch, resources, changed, ports);
    }
}
