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
 * @param timeLimitUpdated whether an update has set or removed the limit, so that no queue's default applies
 * @param asked for each field that the queue filled in, the value that it had before
 */
record QueueChoice(
        List<String> queues,
        List<String> pools,
        boolean namesPriority,
        boolean timeLimitUpdated,
        Map<String, JsonNode> asked) {
    static QueueChoice of(JobRequest request, JobSubmitted accepted, List<JobSubmitted> offers) {
        ObjectNode asked = json(request.spec());
        Map<String, JsonNode> before = new HashMap<>();
        json(accepted.spec()).forEachEntry((field, value) -> {
            if (!value.equals(asked.get(field))) {
                before.put(field, asked.has(field) ? asked.get(field) : asked.nullNode());
            }
        });
        return new QueueChoice(
                offers.stream().map(job -> job.spec().queue()).toList(),
                Objects.requireNonNull(accepted.pools()),
                request.namesPriority(),
                false,
                before);
    }

    /** The job as it was asked for. A field that has been updated since keeps its new value. */
    JobSpec withoutDefaults(JobSpec stored) {
        ObjectNode spec = json(stored);
        asked.forEach(spec::set);
        return Json.MAPPER.treeToValue(spec, JobSpec.class);
    }

    QueueChoice withPriorityUpdated() {
        return new QueueChoice(queues, pools, true, timeLimitUpdated, askedWithout("priority"));
    }

    QueueChoice withTimeLimitUpdated() {
        return new QueueChoice(queues, pools, namesPriority, true, askedWithout("timeLimit"));
    }

    private Map<String, JsonNode> askedWithout(String field) {
        Map<String, JsonNode> rest = new HashMap<>(asked);
        rest.remove(field);
        return rest;
    }

    private static ObjectNode json(JobSpec spec) {
        return (ObjectNode) Json.MAPPER.readTree(Json.write(spec));
    }
}
