package dev.weft.gateway.description;

import dev.weft.contracts.api.ApiProblem;
import dev.weft.contracts.api.ForecastsView;
import dev.weft.contracts.api.GridView;
import dev.weft.contracts.api.HostView;
import dev.weft.contracts.api.LogProtocol;
import dev.weft.contracts.api.RestorePoint;
import dev.weft.contracts.bus.HostOrder;
import dev.weft.contracts.jobs.JobView;
import dev.weft.contracts.sharing.DryRun;
import dev.weft.contracts.sharing.PoolSpec;
import dev.weft.contracts.sharing.PoolView;
import dev.weft.contracts.sharing.QueueSpec;
import dev.weft.contracts.sharing.QueueView;
import dev.weft.contracts.sharing.UsageReport;
import io.swagger.v3.oas.models.Components;
import io.swagger.v3.oas.models.OpenAPI;
import io.swagger.v3.oas.models.info.Info;
import io.swagger.v3.oas.models.media.Content;
import io.swagger.v3.oas.models.media.MediaType;
import io.swagger.v3.oas.models.media.Schema;
import io.swagger.v3.oas.models.parameters.HeaderParameter;
import io.swagger.v3.oas.models.parameters.QueryParameter;
import io.swagger.v3.oas.models.responses.ApiResponse;
import io.swagger.v3.oas.models.responses.ApiResponses;
import io.swagger.v3.oas.models.security.SecurityRequirement;
import io.swagger.v3.oas.models.security.SecurityScheme;
import io.swagger.v3.oas.models.servers.Server;
import java.math.BigDecimal;
import java.util.List;
import org.springdoc.core.customizers.OpenApiCustomizer;
import org.springframework.stereotype.Component;

/** Completes the document that springdoc makes from the routes with what they refer to and have in common. */
@Component
class ApiDescription implements OpenApiCustomizer {
    private static final String TOKEN_SCHEME = "token";

    @Override
    public void customise(OpenAPI api) {
        var components = new Components();
        api.components(components)
                .info(
                        new Info()
                                .title("Weft")
                                .version("v1")
                                .description(
                                        "Runs jobs on a shared GPU cluster. Errors are RFC 9457 problems with a stable code."
                                                + " To try a route, press Authorize and paste the token that `weft up` names: by default it is in `~/.weft/admin.token`."))
                .servers(List.of(new Server().url("/")))
                .security(List.of(new SecurityRequirement().addList(TOKEN_SCHEME)));
        components.addSecuritySchemes(
                TOKEN_SCHEME,
                new SecurityScheme()
                        .type(SecurityScheme.Type.HTTP)
                        .scheme("bearer")
                        .description("A token from POST /v1/tokens, or admin.token in the stack's data folder."));
        addPaging(components);
        components.addParameters(
                "logFrom",
                new HeaderParameter()
                        .name(LogProtocol.FROM_HEADER)
                        .description("`start`, or a piece's position. The log then comes in pieces, each a line"
                                + " `LENGTH POSITION` and that many bytes, and the line `end` follows the last.")
                        .schema(WireSchemas.typed("string")));

        var schemas = new WireSchemas(components);
        components.addSchemas("Submission", SubmissionSchema.from(schemas));
        schemas.definePage("JobPage", JobView.class);
        schemas.definePage("HostPage", HostView.class);
        schemas.define(GridView.class);
        schemas.define(ForecastsView.class);
        schemas.define(HostOrder.class);
        schemas.define(RestorePoint.class);
        components.addSchemas(
                "Drain",
                WireSchemas.typed("object")
                        .addProperty(
                                "by",
                                WireSchemas.typed("string")
                                        .description("A time, or a duration from now such as 2h. At once, if absent."))
                        .addProperty("reason", WireSchemas.typed("string").description("Shown with the host."))
                        .additionalProperties(false));
        schemas.definePage("QueuePage", QueueView.class);
        schemas.definePage("PoolPage", PoolView.class);
        components.addSchemas("QueueSpec", schemas.object(QueueSpec.class).required(null));
        components.addSchemas("PoolSpec", schemas.object(PoolSpec.class).required(null));
        schemas.define(UsageReport.class);
        schemas.define(DryRun.class);
        PipelineSchemas.addTo(components, schemas);
        AccessSchemas.addTo(components, schemas);
        ServiceSchemas.addTo(components, schemas);
        TrafficSchemas.addTo(components, schemas);
        ExecSchemas.addTo(components, schemas);
        Schema<?> problem = schemas.define(ApiProblem.class);
        api.getPaths().values().stream()
                .flatMap(path -> path.readOperations().stream())
                .forEach(route -> addProblems(route.getResponses(), problem));
    }

    private static void addPaging(Components components) {
        Schema<?> limit = WireSchemas.typed("integer").minimum(BigDecimal.ONE).maximum(BigDecimal.valueOf(1000));
        limit.setDefault(100);
        components.addParameters(
                "limit",
                new QueryParameter()
                        .name("limit")
                        .description("The most items on a page.")
                        .schema(limit));
        components.addParameters(
                "cursor",
                new QueryParameter()
                        .name("cursor")
                        .description("The previous page's `next`.")
                        .schema(WireSchemas.typed("string")));
    }

    private static void addProblems(ApiResponses replies, Schema<?> problem) {
        replies.addApiResponse("401", new ApiResponse().description("unauthorized: the token is missing or wrong"));
        replies.addApiResponse("403", new ApiResponse().description("forbidden: not for this role or this user"));
        replies.putIfAbsent("429", new ApiResponse().description("rate_limited or too_many_failures: see Retry-After"));
        replies.addApiResponse("503", new ApiResponse().description("unavailable: a service is down or slow"));
        replies.forEach((status, reply) -> {
            if (!status.startsWith("2")) {
                reply.setContent(
                        new Content().addMediaType("application/problem+json", new MediaType().schema(problem)));
            }
        });
    }
}
