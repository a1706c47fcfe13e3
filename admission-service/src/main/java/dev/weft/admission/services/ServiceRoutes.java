package dev.weft.admission.services;

import dev.weft.admission.services.ServiceRows.Row;
import dev.weft.contracts.api.Page;
import dev.weft.contracts.services.ServiceRequest;
import dev.weft.contracts.services.ServiceView;
import dev.weft.platform.web.ApiException;
import dev.weft.platform.web.Bodies;
import dev.weft.platform.web.Caller;
import dev.weft.platform.web.QueryRules;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.util.List;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

/** Put, read, list, roll back and delete. */
@RestController
@RequestMapping("/v1/services")
class ServiceRoutes {
    private final ServiceUpdates definitions;
    private final ServiceRows rows;
    private final ServiceViews views;

    ServiceRoutes(ServiceUpdates definitions, ServiceRows rows, ServiceViews views) {
        this.definitions = definitions;
        this.rows = rows;
        this.views = views;
    }

    @PutMapping("/{name}")
    ServiceView put(@PathVariable String name, HttpServletRequest request) throws IOException {
        ServiceRequest asked = ServiceRequest.read(
                Bodies.json(request, ServiceRequest.class), defaultQueue(checked(name), Caller.of(request)));
        QueryRules.allowOnly(request);
        return views.pending(definitions.put(checked(name), asked, Caller.of(request)));
    }

    @GetMapping
    Page<ServiceView> list(
            @RequestParam(defaultValue = QueryRules.DEFAULT_LIMIT) int limit,
            @RequestParam(defaultValue = "") String cursor,
            HttpServletRequest request) {
        QueryRules.allowOnly(request, "limit", "cursor");
        QueryRules.checkLimit(limit);
        Page<Row> page = Page.first(limit, rows.after(cursor, limit + 1), Row::name);
        return new Page<>(views.of(page.items()), page.next());
    }

    @GetMapping("/{name}")
    ServiceView get(@PathVariable String name, HttpServletRequest request) {
        QueryRules.allowOnly(request);
        Row row = rows.find(name)
                .filter(found -> found.visible().isPresent())
                .orElseThrow(() -> ServiceUpdates.noSuchService(name));
        return views.of(List.of(row)).get(0);
    }

    @PostMapping("/{name}/rollback")
    ServiceView rollBack(@PathVariable String name, HttpServletRequest request) {
        QueryRules.allowOnly(request);
        return views.pending(definitions.rollBack(checked(name), Caller.of(request)));
    }

    @DeleteMapping("/{name}")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    void delete(@PathVariable String name, HttpServletRequest request) {
        QueryRules.allowOnly(request);
        definitions.delete(checked(name), Caller.of(request));
    }

    /**
     * When an admin changes another user's service, it stays in its queue: the admin's own default queue does not
     * apply.
     */
    private String defaultQueue(String name, Caller caller) {
        return rows.find(name)
                .flatMap(Row::visible)
                .map(StoredService::current)
                .filter(stored -> !stored.user().equals(caller.user()))
                .map(stored -> stored.spec().queue())
                .orElse(caller.defaultQueue());
    }

    private static String checked(String name) {
        if (!ServiceView.NAME.matcher(name).matches()) {
            throw ApiException.invalid(
                    "name", "must be at most 63 letters, digits and . _ -, with a letter or a digit first");
        }
        return name;
    }
}
