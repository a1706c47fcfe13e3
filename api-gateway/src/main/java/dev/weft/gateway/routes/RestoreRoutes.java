package dev.weft.gateway.routes;

import dev.weft.gateway.access.Tokens;
import dev.weft.gateway.forwarding.Forwarder;
import dev.weft.gateway.forwarding.Upstream;
import dev.weft.platform.web.QueryRules;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

/** An admin confirms that a restored stack may use what its backup held: first its tokens here, then its jobs in the allocator. */
@RestController
class RestoreRoutes {
    private final Tokens tokens;
    private final Forwarder forwarder;

    RestoreRoutes(Tokens tokens, Forwarder forwarder) {
        this.tokens = tokens;
        this.forwarder = forwarder;
    }

    @PostMapping("/v1/restore/confirm")
    void confirmRestore(HttpServletRequest request, HttpServletResponse response) throws IOException {
        QueryRules.allowOnly(request);
        tokens.endSuspension();
        forwarder.forward(Upstream.ALLOCATOR, request, response);
    }
}
