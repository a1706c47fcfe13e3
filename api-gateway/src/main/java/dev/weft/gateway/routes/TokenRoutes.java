package dev.weft.gateway.routes;

import dev.weft.contracts.access.NewToken;
import dev.weft.contracts.access.TokenView;
import dev.weft.contracts.api.Page;
import dev.weft.contracts.json.Json;
import dev.weft.contracts.schema.RequestReader;
import dev.weft.gateway.access.TokenRequest;
import dev.weft.gateway.access.Tokens;
import dev.weft.gateway.audit.Audit;
import dev.weft.platform.web.ApiException;
import dev.weft.platform.web.Bodies;
import dev.weft.platform.web.QueryRules;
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
class TokenRoutes {
    private static final int MAX_BODY_KIB = 16;

    private final Tokens tokens;

    TokenRoutes(Tokens tokens) {
        this.tokens = tokens;
    }

    @PostMapping("/v1/tokens")
    @ResponseStatus(HttpStatus.CREATED)
    NewToken createToken(HttpServletRequest request) throws IOException {
        return create(request, tokens::create);
    }

    /** For the link that {@code weft up} prints. */
    @PostMapping("/v1/tokens/sign-in")
    @ResponseStatus(HttpStatus.CREATED)
    NewToken createSignInToken(HttpServletRequest request) throws IOException {
        return create(request, tokens::createForSignIn);
    }

    private static NewToken create(HttpServletRequest request, Function<TokenRequest, NewToken> make)
            throws IOException {
        TokenRequest wanted = RequestReader.read(Bodies.object(request, MAX_BODY_KIB), TokenRequest.class);
        QueryRules.allowOnly(request);
        NewToken made = make.apply(wanted);
        Audit.note(request, Json.write(made.details()));
        return made;
    }

    @GetMapping("/v1/tokens")
    Page<TokenView> listTokens(
            @RequestParam(defaultValue = QueryRules.DEFAULT_LIMIT) int limit,
            @RequestParam(defaultValue = "") String cursor,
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
    void revokeToken(@PathVariable String id, HttpServletRequest request) {
        QueryRules.allowOnly(request);
        if (!tokens.revoke(id)) {
            throw new ApiException(HttpStatus.NOT_FOUND, "no_such_token", "no token has this id");
        }
    }
}
