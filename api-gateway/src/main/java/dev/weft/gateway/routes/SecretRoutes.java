package dev.weft.gateway.routes;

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
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RestController;

/** The routes for secrets, which the admission service answers. */
@RestController
@Tag(name = "Secrets")
class SecretRoutes {
    private final Relay relay;
    private final Source admission;

    SecretRoutes(Relay relay, GatewaySettings settings) {
        this.relay = relay;
        admission = new Source("admission", settings.admissionUrl());
    }

    @PutMapping("/v1/secrets/{name}")
    @Operation(
            summary = "Store a secret for your own jobs, or share it with a queue",
            description = "No route gives the value back.")
    @Parameter(name = "name", in = ParameterIn.PATH, required = true, schema = @Schema(type = "string"))
    @RequestBody(required = true, content = @Content(schema = @Schema(ref = "SecretRequest")))
    @ApiResponse(
            responseCode = "200",
            description = "It is stored.",
            content = @Content(schema = @Schema(ref = "SecretView")))
    @ApiResponse(responseCode = "400", description = "malformed_json, unknown_field or invalid_field")
    void putSecret(HttpServletRequest request, HttpServletResponse response) throws IOException {
        relay.forward(admission, request, response);
    }

    @GetMapping("/v1/secrets")
    @Operation(
            summary = "List secrets, without their values",
            description = "One that is not shared has an empty queue.")
    @Parameter(ref = "limit")
    @Parameter(ref = "cursor")
    @ApiResponse(
            responseCode = "200",
            description = "A page of secrets.",
            content = @Content(schema = @Schema(ref = "SecretPage")))
    void listSecrets(HttpServletRequest request, HttpServletResponse response) throws IOException {
        relay.forward(admission, request, response);
    }

    @DeleteMapping("/v1/secrets/{name}")
    @Operation(summary = "Delete a secret", description = "Running jobs keep the value; queued ones fail to launch.")
    @Parameter(name = "name", in = ParameterIn.PATH, required = true, schema = @Schema(type = "string"))
    @Parameter(
            name = "queue",
            in = ParameterIn.QUERY,
            description = "The one that is shared with this queue. If absent, your own comes first.",
            schema = @Schema(type = "string"))
    @Parameter(
            name = "user",
            in = ParameterIn.QUERY,
            description = "Whose it is, for an admin.",
            schema = @Schema(type = "string"))
    @ApiResponse(responseCode = "409", description = "ambiguous_secret")
    @ApiResponse(responseCode = "204", description = "It is deleted.")
    @ApiResponse(responseCode = "404", description = "no_such_secret")
    void deleteSecret(HttpServletRequest request, HttpServletResponse response) throws IOException {
        relay.forward(admission, request, response);
    }
}
