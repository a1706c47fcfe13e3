package dev.weft.gateway.hosts;

import static java.util.Objects.requireNonNull;

import dev.weft.contracts.access.HostProtocol;
import dev.weft.contracts.access.HostProtocol.Application;
import dev.weft.contracts.access.HostProtocol.Member;
import dev.weft.contracts.access.TokenView;
import dev.weft.contracts.api.Names;
import dev.weft.contracts.json.Json;
import dev.weft.gateway.access.TokenCheck;
import dev.weft.gateway.access.Tokens;
import dev.weft.gateway.audit.Audit;
import dev.weft.platform.web.ApiException;
import dev.weft.platform.web.Bodies;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.util.Optional;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;
import tools.jackson.databind.node.ObjectNode;

/** Exchanges a token that may add hosts for a credential of one host. */
@RestController
class JoinRoutes {
    private static final Logger LOG = LoggerFactory.getLogger(JoinRoutes.class);
    private static final int MAX_BODY_KIB = 4;
    private static final Pattern CREDENTIAL = Pattern.compile("\\p{Graph}{64,256}");

    private final Tokens tokens;
    private final Optional<AssignmentSetCache> sets;

    JoinRoutes(Tokens tokens, Optional<AssignmentSetCache> sets) {
        this.tokens = tokens;
        this.sets = sets;
    }

    @PostMapping(HostProtocol.JOIN)
    Member join(HttpServletRequest request) throws IOException, InterruptedException {
        AssignmentSetCache known = sets.orElseThrow(JoinRoutes::notListening);
        ObjectNode body = Bodies.object(request, MAX_BODY_KIB);
        var host = new Application(
                text(body, "host", HostProtocol.NAME),
                text(body, "pool", Names.NAME),
                text(body, "credential", CREDENTIAL));
        known.catchUp();
        if (known.knows(host.host()) && !tokens.hasEverJoined(host.host())) {
            throw nameTaken(host, "by one of the stack's own hosts: choose another with --name");
        }
        if (!tokens.admit(host)) {
            throw nameTaken(
                    host,
                    "by a host that joined earlier: choose another with --name, or, if that host is gone, revoke its"
                            + " credential (see 'weft token list')");
        }
        LOG.info(
                "Host {} joined pool {} with the token {}",
                host.host(),
                host.pool(),
                TokenCheck.token(request).id());
        var member = new Member(host.host(), host.pool());
        Audit.note(request, Json.write(member));
        return member;
    }

    @GetMapping(HostProtocol.SELF)
    Member self(HttpServletRequest request) {
        if (sets.isEmpty()) {
            throw notListening();
        }
        return member(request);
    }

    /** The host that sent a request. It is always taken from the credential, and never from the request's words. */
    static Member member(HttpServletRequest request) {
        TokenView credential = TokenCheck.token(request);
        return new Member(credential.user(), requireNonNull(credential.pool()));
    }

    private static String text(ObjectNode body, String field, Pattern shape) {
        return body.path(field)
                .stringValueOpt()
                .filter(shape.asMatchPredicate())
                .orElseThrow(() -> ApiException.invalid(field, "must match " + shape));
    }

    private static ApiException nameTaken(Application host, String byWhom) {
        return new ApiException(
                HttpStatus.CONFLICT, "name_taken", "the name " + host.host() + " is in use " + byWhom, "host");
    }

    private static ApiException notListening() {
        return new ApiException(
                HttpStatus.FORBIDDEN, "not_listening", "the stack takes no hosts: start it with 'weft up --listen'");
    }
}
