package dev.weft.gateway.description;

import static dev.weft.gateway.description.SubmissionSchema.field;

import dev.weft.contracts.jobs.Mount;
import dev.weft.contracts.json.Json;
import dev.weft.contracts.services.ServiceSpec;
import dev.weft.contracts.services.ServiceView;
import io.swagger.v3.oas.models.Components;
import io.swagger.v3.oas.models.media.Schema;
import java.util.List;
import java.util.Map;

/** Describes the bodies of the routes for services. */
final class ServiceSchemas {
    private static final String EXAMPLE = """
        {"command": ["python3", "-m", "http.server", "$WEFT_PORT"],
         "minReplicas": 1, "maxReplicas": 4, "requestsPerSecondPerReplica": 10}""";

    private ServiceSchemas() {}

    static void addTo(Components components, WireSchemas schemas) {
        schemas.definePage("ServicePage", ServiceView.class);
        Schema<Object> spec = schemas.object(ServiceSpec.class);
        spec.setRequired(null);
        spec.setDescription("Only command or image is needed. The launch fields are those of a job.");
        spec.setAdditionalProperties(false);
        spec.addExample(Json.read(EXAMPLE, Map.class));
        field(spec, "command", "A replica must listen on $WEFT_PORT, which is also filled in here.");
        field(spec, "mounts", "Paths of the host that the container sees.")
                .setItems(schemas.object(Mount.class).required(List.of("source", "target")));
        field(
                spec,
                "queue",
                "Its replicas count towards this queue's guarantee, cap and share. It also decides the pool and the shared secrets. If absent, the token's defaultQueue, or else default.");
        field(spec, "gpusPerReplica", "All on one host.").setDefault(1);
        field(spec, "minReplicas", "With 0, the first request after a pause waits for a start.")
                .setDefault(1);
        field(spec, "maxReplicas", "As minReplicas, if absent.");
        field(spec, "requestsPerSecondPerReplica", "What one replica can take. Give this or concurrencyPerReplica.");
        field(spec, "concurrencyPerReplica", "The open requests that one replica can take; 8, if neither is given.");
        field(spec, "maxSwap", "The most GPUs that it gains and gives up in a minute. No limit, if absent.");
        field(spec, "healthPath", "A replica is ready while this gives 2xx. If absent, while / gives less than 500.");
        field(spec, "startupTimeout", "A replica that is not ready this long after its launch has failed.")
                .setDefault("PT15M");
        field(spec, "drainTimeout", "The longest that open requests put off a replica's stop.")
                .setDefault("PT5M");
        field(spec, "timeZone", "Where its traffic's days and weeks are counted.")
                .setDefault("UTC");
        field(
                spec,
                "strict",
                "Whether lending its GPUs takes no risk, so that an on-demand job needs a time limit to borrow them."
                        + " If absent, a new service is not strict, and a stored one stays as it is.");
        field(
                        spec,
                        "shortfallBudget",
                        "The percentage of its demand, from 0 to 100, that lending may leave unmet, unless it is strict.")
                .setDefault(ServiceSpec.DEFAULT_SHORTFALL_BUDGET);
        components.addSchemas("ServiceRequest", spec);
    }
}
