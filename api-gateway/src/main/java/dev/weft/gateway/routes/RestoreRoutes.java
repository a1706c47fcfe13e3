package dev.weft.gateway.routes;

import dev.weft.gateway.GatewaySettings;
import dev.weft.gateway.access.Tokens;
import dev.weft.gateway.relay.Relay;
import dev.weft.gateway.relay.Source;
import dev.weft.platform.web.ApiException;
import dev.weft.platform.web.Copies;
import dev.weft.platform.web.QueryRules;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.media.Content;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.responses.ApiResponse;
import io.swagger.v3.oas.annotations.tags.Tag;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.net.URI;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

/** An admin's word that a restored stack may use what its backup held. */
@RestController
@Tag(name = "Cluster")
class RestoreRoutes {
    private final Tokens tokens;
    private final Relay relay;
    private final Copies allocators;

    RestoreRoutes(Tokens tokens, Relay relay, GatewaySettings settings) {
        this.tokens = tokens;
        this.relay = relay;
        allocators = new Copies(settings.allocatorUrl());
    }

    @PostMapping("/v1/restore/confirm")
    @Operation(
            summary = "Confirm a restore from a backup",
            description =
                    "For admins. The backup's tokens work again, its queued jobs may start, and joined hosts get work.")
    @ApiResponse(
            responseCode = "200",
            description = "The restore, which is confirmed. A repeat changes nothing.",
            content = @Content(schema = @Schema(ref = "RestorePoint")))
    @ApiResponse(responseCode = "409", description = "not_restored")
    void confirmRestore(HttpServletRequest request, HttpServletResponse response) throws IOException {
        QueryRules.allowOnly(request);
        tokens.endSuspension();
        URI url = allocators.current();
        try {
            relay.forward(new Source("allocator", url), request, response);
        } catch (ApiException unanswered) {
            allocators.failed(url);
            throw unanswered;
        }
    }
}
