package dev.weft.admission.secrets;

import dev.weft.contracts.access.SecretRequest;
import dev.weft.contracts.access.SecretView;
import dev.weft.contracts.api.Page;
import dev.weft.contracts.schema.RequestReader;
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

/** Store, list and delete. No complaint quotes a value. */
@RestController
@RequestMapping("/v1/secrets")
class SecretRoutes {

    private final StoredSecrets secrets;

    SecretRoutes(StoredSecrets secrets) {
        this.secrets = secrets;
    }

    @PutMapping("/{name}")
    SecretView put(@PathVariable String name, HttpServletRequest request) throws IOException {
        SecretRequest secret = RequestReader.read(Bodies.object(request, Bodies.MAX_KIB), SecretRequest.class);
        QueryRules.allowOnly(request);
        return secrets.put(QueryRules.name("name", name), secret.queue(), secret.value(), Caller.of(request));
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
}
