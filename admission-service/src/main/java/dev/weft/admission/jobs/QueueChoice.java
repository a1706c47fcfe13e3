package dev.weft.admission.jobs;

import dev.weft.contracts.bus.JobSubmitted;
import dev.weft.contracts.jobs.JobRequest;
import dev.weft.contracts.jobs.JobSpec;
import dev.weft.contracts.json.Json;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * What is stored, as JSON, with a job that names {@code queues}. The job's spec has the defaults of the queue that it
 * reads back, and this says how to take them out again, so that another queue can fill in its own.
 *
 * @param queues those that could take it when it was accepted
 * @param pools as in {@link JobSubmitted#pools}
 * @param acceptedPriority tells whether the priority has been changed since
 * @param defaults by the name of the spec's field
 */
record QueueChoice(
        List<String> queues,
        List<String> pools,
        boolean namesPriority,
        int acceptedPriority,
        Map<String, Default> defaults) {
    record Default(JsonNode asked, JsonNode filledIn) {}

    static QueueChoice of(JobRequest request, JobSubmitted accepted, List<JobSubmitted> offers) {
        ObjectNode asked = json(request.spec());
        Map<String, Default> defaults = new HashMap<>();
        json(accepted.spec()).forEachEntry((field, value) -> {
            if (!value.equals(asked.get(field))) {
                defaults.put(field, new Default(asked.has(field) ? asked.get(field) : asked.nullNode(), value));
            }
        });
        return new QueueChoice(
                offers.stream().map(job -> job.spec().queue()).toList(),
                Objects.requireNonNull(accepted.pools()),
                request.namesPriority(),
                accepted.spec().policy().priority(),
                defaults);
    }

    /** The job as it was asked for. A field that has been updated since keeps its new value. */
    JobSpec withoutDefaults(JobSpec stored) {
        ObjectNode spec = json(stored);
        defaults.forEach((field, value) -> {
            if (value.filledIn().equals(spec.get(field))) {
                spec.set(field, value.asked());
            }
        });
        return Json.MAPPER.treeToValue(spec, JobSpec.class);
    }

    boolean namesPriority(JobSpec stored) {
        return namesPriority || stored.policy().priority() != acceptedPriority;
    }

    private static ObjectNode json(JobSpec spec) {
        return (ObjectNode) Json.MAPPER.readTree(Json.write(spec));
    }
}
