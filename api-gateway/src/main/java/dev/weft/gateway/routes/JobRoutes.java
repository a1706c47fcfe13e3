package dev.weft.gateway.routes;

import dev.weft.contracts.api.LogProtocol;
import dev.weft.contracts.api.Names;
import dev.weft.gateway.GatewaySettings;
import dev.weft.gateway.relay.Relay;
import dev.weft.gateway.relay.Source;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.Parameter;
import io.swagger.v3.oas.annotations.enums.ParameterIn;
import io.swagger.v3.oas.annotations.headers.Header;
import io.swagger.v3.oas.annotations.media.Content;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.parameters.RequestBody;
import io.swagger.v3.oas.annotations.responses.ApiResponse;
import io.swagger.v3.oas.annotations.tags.Tag;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** The routes that the admission service answers. It checks the parameters, which are only described here. */
@RestController
@Tag(name = "Jobs")
class JobRoutes {
    private final Relay relay;
    private final Source admission;

    JobRoutes(Relay relay, GatewaySettings settings) {
        this.relay = relay;
        admission = new Source("admission", settings.admissionUrl());
    }

    @PostMapping("/v1/jobs")
    @Operation(summary = "Submit a job, or an array of jobs")
    @Parameter(
            name = Names.IDEMPOTENCY_HEADER,
            in = ParameterIn.HEADER,
            description = "Makes a retry safe: the same key and body give the same job.",
            schema = @Schema(type = "string", maxLength = 255))
    @Parameter(
            name = "dryRun",
            in = ParameterIn.QUERY,
            description =
                    "Store nothing, and reply with a DryRun: the estimate, reason, and expected and latest start.",
            schema = @Schema(type = "boolean"))
    @RequestBody(required = true, content = @Content(schema = @Schema(ref = "Submission")))
    @ApiResponse(
            responseCode = "201",
            description = "The job is stored.",
            headers = @Header(name = "Location", description = "The job's address.", schema = @Schema(type = "string")),
            content = @Content(schema = @Schema(ref = "JobView")))
    @ApiResponse(
            responseCode = "200",
            description = "The job that this key and body made before, or a DryRun.",
            content = @Content(schema = @Schema(ref = "JobView")))
    @ApiResponse(responseCode = "400", description = "malformed_json, unknown_field or invalid_field")
    @ApiResponse(responseCode = "409", description = "idempotency_conflict: the key was used with another body")
    @ApiResponse(responseCode = "413", description = "body_too_large")
    @ApiResponse(
            responseCode = "422",
            description =
                    "no_such_queue, no_such_secret, priority_too_high, time_limit_too_long, too_many_gpus, not_whole_hosts, no_power_of_two, no_such_job or array_too_large")
    void submitJob(HttpServletRequest request, HttpServletResponse response) throws IOException {
        relay.forward(admission, request, response);
    }

    @GetMapping("/v1/jobs")
    @Operation(summary = "List jobs, newest first")
    @Parameter(ref = "state")
    @Parameter(ref = "queue")
    @Parameter(ref = "user")
    @Parameter(ref = "label")
    @Parameter(ref = "array")
    @Parameter(ref = "limit")
    @Parameter(ref = "cursor")
    @ApiResponse(
            responseCode = "200",
            description = "A page of jobs.",
            content = @Content(schema = @Schema(ref = "JobPage")))
    @ApiResponse(responseCode = "400", description = "invalid_field or unknown_field")
    void listJobs(HttpServletRequest request, HttpServletResponse response) throws IOException {
        relay.forward(admission, request, response);
    }

    @GetMapping("/v1/jobs/{id}")
    @Operation(summary = "Read a job, or an array")
    @Parameter(name = "id", in = ParameterIn.PATH, required = true, schema = @Schema(type = "string"))
    @ApiResponse(responseCode = "200", description = "The job.", content = @Content(schema = @Schema(ref = "JobView")))
    @ApiResponse(responseCode = "404", description = "no_such_job")
    void getJob(HttpServletRequest request, HttpServletResponse response) throws IOException {
        relay.forward(admission, request, response);
    }

    @GetMapping("/v1/jobs/{id}/logs")
    @Operation(
            summary = "Read a job's output",
            description = "If it comes from several hosts, each line begins with its host's name in brackets.")
    @Parameter(name = "id", in = ParameterIn.PATH, required = true, schema = @Schema(type = "string"))
    @Parameter(
            name = "attempt",
            in = ParameterIn.QUERY,
            description = "The latest, if absent.",
            schema = @Schema(type = "integer", minimum = "1"))
    @Parameter(
            name = "host",
            in = ParameterIn.QUERY,
            description = "All of the attempt's hosts, if absent.",
            schema = @Schema(type = "string"))
    @Parameter(ref = "logFrom")
    @ApiResponse(
            responseCode = "200",
            description = "What the job printed.",
            content = {
                @Content(mediaType = "text/plain", schema = @Schema(type = "string")),
                @Content(mediaType = LogProtocol.CONTENT_TYPE)
            })
    @ApiResponse(responseCode = "400", description = "invalid_field or unknown_field")
    @ApiResponse(responseCode = "404", description = "no_such_job")
    @ApiResponse(responseCode = "429", description = "too_many_followers or rate_limited")
    void getLogs(
            @Parameter(description = "Wait for the job to start, and stream its attempts until it ends.")
                    @RequestParam(defaultValue = "false")
                    boolean follow,
            HttpServletRequest request,
            HttpServletResponse response)
            throws IOException {
        relay.forwardLog(admission, follow, request, response);
    }

    @PostMapping("/v1/jobs/{id}/cancel")
    @Operation(summary = "Cancel a job, or an array", description = "Allowed in any state, any number of times.")
    @Parameter(name = "id", in = ParameterIn.PATH, required = true, schema = @Schema(type = "string"))
    @ApiResponse(
            responseCode = "200",
            description = "The job, which may not have stopped yet.",
            content = @Content(schema = @Schema(ref = "JobView")))
    @ApiResponse(responseCode = "404", description = "no_such_job")
    void cancelJob(HttpServletRequest request, HttpServletResponse response) throws IOException {
        relay.forward(admission, request, response);
    }
}
