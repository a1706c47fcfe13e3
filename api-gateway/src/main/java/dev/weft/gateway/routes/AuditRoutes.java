package dev.weft.gateway.routes;

import dev.weft.contracts.access.AuditRecord;
import dev.weft.contracts.api.Page;
import dev.weft.gateway.audit.AuditStore;
import dev.weft.platform.web.QueryRules;
import jakarta.servlet.http.HttpServletRequest;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** Reads the audit record. No route changes it. */
@RestController
class AuditRoutes {
    private final AuditStore store;

    AuditRoutes(AuditStore store) {
        this.store = store;
    }

    @GetMapping("/v1/audit")
    Page<AuditRecord> listAudit(
            @RequestParam(required = false) @Nullable String user,
            @RequestParam(defaultValue = QueryRules.DEFAULT_LIMIT) int limit,
            @RequestParam(defaultValue = "" + Long.MAX_VALUE) long cursor,
            HttpServletRequest request) {
        QueryRules.allowOnly(request, "user", "limit", "cursor");
        QueryRules.checkLimit(limit);
        List<AuditRecord> found = store.list(user, cursor, limit + 1);
        return Page.first(limit, found, entry -> Long.toString(entry.id()));
    }
}
