package dev.weft.gateway.routes;

import dev.weft.contracts.api.LogProtocol;
import dev.weft.gateway.GatewaySettings;
import dev.weft.gateway.relay.Relay;
import dev.weft.gateway.relay.Source;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.Parameter;
import io.swagger.v3.oas.annotations.enums.ParameterIn;
import io.swagger.v3.oas.annotations.media.Content;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.parameters.RequestBody;
import io.swagger.v3.oas.annotations.responses.ApiResponse;
import io.swagger.v3.oas.annotations.tags.Tag;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** The routes that define services, which the admission service answers. Their traffic is the proxy's. */
@RestController
@Tag(name = "Services")
class ServiceRoutes {
    private final Relay relay;
    private final Source admission;

    ServiceRoutes(Relay relay, GatewaySettings settings) {
        this.relay = relay;
        admission = new Source("admission", settings.admissionUrl());
    }

    @PutMapping("/v1/services/{name}")
    @Operation(
            summary = "Create or change a service",
            description = "The body is the whole spec. A change of what is launched rolls out a replica at a time.")
    @Parameter(name = "name", in = ParameterIn.PATH, required = true, schema = @Schema(type = "string"))
    @RequestBody(required = true, content = @Content(schema = @Schema(ref = "ServiceRequest")))
    @ApiResponse(
            responseCode = "200",
            description = "It is stored.",
            content = @Content(schema = @Schema(ref = "ServiceView")))
    @ApiResponse(responseCode = "400", description = "malformed_json, unknown_field or invalid_field")
    @ApiResponse(responseCode = "409", description = "other_pool: a service cannot move to another pool")
    @ApiResponse(responseCode = "422", description = "no_such_queue, no_such_secret or too_many_gpus")
    void putService(HttpServletRequest request, HttpServletResponse response) throws IOException {
        relay.forward(admission, request, response);
    }

    @GetMapping("/v1/services")
    @Operation(summary = "List services, by name")
    @Parameter(ref = "limit")
    @Parameter(ref = "cursor")
    @ApiResponse(
            responseCode = "200",
            description = "A page of services.",
            content = @Content(schema = @Schema(ref = "ServicePage")))
    void listServices(HttpServletRequest request, HttpServletResponse response) throws IOException {
        relay.forward(admission, request, response);
    }

    @GetMapping("/v1/services/{name}")
    @Operation(summary = "Read a service, with its replicas and its rollout")
    @Parameter(name = "name", in = ParameterIn.PATH, required = true, schema = @Schema(type = "string"))
    @ApiResponse(
            responseCode = "200",
            description = "The service.",
            content = @Content(schema = @Schema(ref = "ServiceView")))
    @ApiResponse(responseCode = "404", description = "no_such_service")
    void getService(HttpServletRequest request, HttpServletResponse response) throws IOException {
        relay.forward(admission, request, response);
    }

    @GetMapping("/v1/services/{name}/logs")
    @Operation(summary = "Read the output of a service's replicas")
    @Parameter(name = "name", in = ParameterIn.PATH, required = true, schema = @Schema(type = "string"))
    @Parameter(
            name = "replica",
            in = ParameterIn.QUERY,
            description =
                    "If absent, the running replicas and the last that ended, with each line after its replica's id.",
            schema = @Schema(type = "string"))
    @Parameter(ref = "logFrom")
    @ApiResponse(
            responseCode = "200",
            description = "What the replicas printed.",
            content = {
                @Content(mediaType = "text/plain", schema = @Schema(type = "string")),
                @Content(mediaType = LogProtocol.CONTENT_TYPE)
            })
    @ApiResponse(responseCode = "404", description = "no_such_service or no_such_replica")
    @ApiResponse(responseCode = "429", description = "too_many_followers or rate_limited")
    void getServiceLogs(
            @Parameter(description = "Stream until the replica ends, or the service is deleted.")
                    @RequestParam(defaultValue = "false")
                    boolean follow,
            HttpServletRequest request,
            HttpServletResponse response)
            throws IOException {
        relay.forwardLog(admission, follow, request, response);
    }

    @PostMapping("/v1/services/{name}/rollback")
    @Operation(summary = "Go back to the spec before the last rollout")
    @Parameter(name = "name", in = ParameterIn.PATH, required = true, schema = @Schema(type = "string"))
    @ApiResponse(
            responseCode = "200",
            description = "The earlier spec, as a new revision.",
            content = @Content(schema = @Schema(ref = "ServiceView")))
    @ApiResponse(responseCode = "404", description = "no_such_service")
    @ApiResponse(responseCode = "409", description = "nothing_to_roll_back")
    void rollBackService(HttpServletRequest request, HttpServletResponse response) throws IOException {
        relay.forward(admission, request, response);
    }

    @DeleteMapping("/v1/services/{name}")
    @Operation(summary = "Delete a service", description = "Its replicas finish their open requests, and then stop.")
    @Parameter(name = "name", in = ParameterIn.PATH, required = true, schema = @Schema(type = "string"))
    @ApiResponse(responseCode = "204", description = "It is deleted.")
    @ApiResponse(responseCode = "404", description = "no_such_service")
    void deleteService(HttpServletRequest request, HttpServletResponse response) throws IOException {
        relay.forward(admission, request, response);
    }
}
