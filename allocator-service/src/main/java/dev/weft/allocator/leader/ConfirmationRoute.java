package dev.weft.allocator.leader;

import dev.weft.allocator.store.RestoreTable;
import dev.weft.contracts.api.RestorePoint;
import dev.weft.platform.web.ApiException;
import dev.weft.platform.web.QueryRules;
import jakarta.servlet.http.HttpServletRequest;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

/** Takes an admin's confirmation of a restore. Each leader reads it from the database within a moment. */
@RestController
class ConfirmationRoute {
    private final RestoreTable table;

    ConfirmationRoute(RestoreTable table) {
        this.table = table;
    }

    @PostMapping("/v1/restore/confirm")
    RestorePoint confirm(HttpServletRequest request) {
        QueryRules.allowOnly(request);
        table.confirm();
        return table.latest()
                .orElseThrow(() -> new ApiException(
                        HttpStatus.CONFLICT, "not_restored", "this stack was not restored from a backup"));
    }
}
