package dev.weft.admission.secrets;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weft.contracts.access.SecretView;
import dev.weft.contracts.api.Page;
import dev.weft.platform.web.ApiException;
import dev.weft.platform.web.Bodies;
import dev.weft.platform.web.Caller;
import dev.weft.platform.web.QueryRules;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import tools.jackson.databind.node.ObjectNode;

/** Store, list and delete. No complaint quotes a value. */
@RestController
@RequestMapping("/v1/secrets")
class SecretRoutes {

    /** Linux takes no variable above 128 KiB. */
    private static final int MAX_VALUE_KIB = 64;

    private final Secrets secrets;

    SecretRoutes(Secrets secrets) {
        this.secrets = secrets;
    }

    @PutMapping("/{name}")
    SecretView put(@PathVariable String name, HttpServletRequest request) throws IOException {
        ObjectNode body = Bodies.object(request, Bodies.MAX_KIB);
        Bodies.allowOnly(body, "value", "queue");
        QueryRules.allowOnly(request);
        String queue = body.hasNonNull("queue")
                ? QueryRules.name("queue", body.path("queue").stringValueOpt().orElse(""))
                : null;
        return secrets.put(QueryRules.name("name", name), queue, value(body), Caller.of(request));
    }

    @GetMapping
    Page<SecretView> list(
            @RequestParam(defaultValue = QueryRules.DEFAULT_LIMIT) int limit,
            @RequestParam(defaultValue = "") String cursor,
            HttpServletRequest request) {
        QueryRules.allowOnly(request, "limit", "cursor");
        QueryRules.checkLimit(limit);
        return secrets.list(cursor, limit, Caller.of(request));
    }

    @DeleteMapping("/{name}")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    void delete(
            @PathVariable String name,
            @RequestParam(required = false) @Nullable String queue,
            @RequestParam(required = false) @Nullable String user,
            HttpServletRequest request) {
        QueryRules.allowOnly(request, "queue", "user");
        secrets.delete(QueryRules.name("name", name), queue, user, Caller.of(request));
    }

    private static String value(ObjectNode body) {
        String value = body.path("value").stringValueOpt().orElse("");
        if (value.isEmpty() || value.getBytes(UTF_8).length > MAX_VALUE_KIB * 1024) {
            throw ApiException.invalid(
                    "value", "must be a string that is not empty, of at most " + MAX_VALUE_KIB + " KiB");
        }
        if (value.indexOf('\0') >= 0 || !UTF_8.newEncoder().canEncode(value)) {
            throw ApiException.invalid("value", "must be Unicode text without a NUL character");
        }
        return value;
    }
}
