package dev.weft.gateway.routes;

import dev.weft.contracts.access.NewToken;
import dev.weft.contracts.access.TokenView;
import dev.weft.contracts.api.Page;
import dev.weft.contracts.json.Json;
import dev.weft.gateway.access.TokenRequest;
import dev.weft.gateway.access.Tokens;
import dev.weft.gateway.audit.Audit;
import dev.weft.platform.web.ApiException;
import dev.weft.platform.web.Bodies;
import dev.weft.platform.web.QueryRules;
import io.swagger.v3.oas.annotations.Hidden;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.Parameter;
import io.swagger.v3.oas.annotations.media.Content;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.parameters.RequestBody;
import io.swagger.v3.oas.annotations.responses.ApiResponse;
import io.swagger.v3.oas.annotations.tags.Tag;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.util.List;
import java.util.function.Function;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

/** Makes, lists and revokes tokens. */
@RestController
@Tag(name = "Tokens")
class TokenRoutes {
    private static final int MAX_BODY_KIB = 16;

    private final Tokens tokens;

    TokenRoutes(Tokens tokens) {
        this.tokens = tokens;
    }

    @PostMapping("/v1/tokens")
    @ResponseStatus(HttpStatus.CREATED)
    @Operation(summary = "Make a token", description = "For admins. The reply is the only place that shows the token.")
    @RequestBody(required = true, content = @Content(schema = @Schema(ref = "TokenRequest")))
    @ApiResponse(
            responseCode = "201",
            description = "The token.",
            content = @Content(schema = @Schema(ref = "NewToken")))
    @ApiResponse(responseCode = "400", description = "malformed_json, unknown_field or invalid_field")
    Object createToken(HttpServletRequest request) throws IOException {
        return create(request, tokens::create);
    }

    /** For the link that {@code weft up} prints. */
    @Hidden
    @PostMapping("/v1/tokens/sign-in")
    @ResponseStatus(HttpStatus.CREATED)
    NewToken createSignInToken(HttpServletRequest request) throws IOException {
        return create(request, tokens::createForSignIn);
    }

    private static NewToken create(HttpServletRequest request, Function<TokenRequest, NewToken> make)
            throws IOException {
        TokenRequest wanted = TokenRequest.read(Bodies.object(request, MAX_BODY_KIB));
        QueryRules.allowOnly(request);
        NewToken made = make.apply(wanted);
        Audit.note(request, Json.write(made.details()));
        return made;
    }

    @GetMapping("/v1/tokens")
    @Operation(summary = "List tokens, and the credentials of joined hosts", description = "For admins.")
    @Parameter(ref = "limit")
    @Parameter(ref = "cursor")
    @ApiResponse(
            responseCode = "200",
            description = "A page of tokens.",
            content = @Content(schema = @Schema(ref = "TokenPage")))
    Object listTokens(
            @Parameter(hidden = true) @RequestParam(defaultValue = QueryRules.DEFAULT_LIMIT) int limit,
            @Parameter(hidden = true) @RequestParam(defaultValue = "") String cursor,
            HttpServletRequest request) {
        QueryRules.allowOnly(request, "limit", "cursor");
        QueryRules.checkLimit(limit);
        List<TokenView> rest = tokens.all().stream()
                .filter(token -> token.id().compareTo(cursor) > 0)
                .toList();
        return Page.first(limit, rest, TokenView::id);
    }

    @DeleteMapping("/v1/tokens/{id}")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    @Operation(
            summary = "Revoke a token",
            description = "For admins. Its open logs and streams end. The user's jobs run on.")
    @ApiResponse(responseCode = "204", description = "The token no longer works.")
    @ApiResponse(responseCode = "404", description = "no_such_token")
    void revokeToken(@PathVariable String id, HttpServletRequest request) {
        QueryRules.allowOnly(request);
        if (!tokens.revoke(id)) {
            throw new ApiException(HttpStatus.NOT_FOUND, "no_such_token", "no token has this id");
        }
    }
}
