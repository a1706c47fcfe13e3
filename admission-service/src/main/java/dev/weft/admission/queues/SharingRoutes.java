package dev.weft.admission.queues;

import dev.weft.contracts.api.Page;
import dev.weft.contracts.sharing.PoolSpec;
import dev.weft.contracts.sharing.PoolView;
import dev.weft.contracts.sharing.QueueSpec;
import dev.weft.contracts.sharing.QueueView;
import dev.weft.platform.web.Bodies;
import dev.weft.platform.web.Caller;
import dev.weft.platform.web.QueryRules;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntFunction;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

/** Put, read, list and delete queues and pools. */
@RestController
class SharingRoutes {
    private final SharingUpdates sharing;
    private final QueueTable queues;
    private final QueueWebhooks webhooks;
    private final PoolTable pools;

    SharingRoutes(SharingUpdates sharing, QueueTable queues, QueueWebhooks webhooks, PoolTable pools) {
        this.sharing = sharing;
        this.queues = queues;
        this.webhooks = webhooks;
        this.pools = pools;
    }

    @PutMapping("/v1/queues/{name}")
    QueueView putQueue(@PathVariable String name, HttpServletRequest request) throws IOException {
        QueueSpec spec = Bodies.record(request, QueueSpec.class);
        return shown(sharing.putQueue(checked(name, request), spec), request);
    }

    @GetMapping("/v1/queues/{name}")
    QueueView queue(@PathVariable String name, HttpServletRequest request) {
        QueueSpec spec = queues.find(checked(name, request)).orElseThrow(() -> SharingUpdates.missing("queue", name));
        return shown(new QueueView(name, spec, null), request);
    }

    private QueueView shown(QueueView queue, HttpServletRequest request) {
        return webhooks.shownTo(Caller.of(request), List.of(queue)).get(0);
    }

    @GetMapping("/v1/queues")
    Page<QueueView> queues(
            @RequestParam(defaultValue = QueryRules.DEFAULT_LIMIT) int limit,
            @RequestParam(defaultValue = "") String cursor,
            HttpServletRequest request) {
        return page(
                request,
                limit,
                count -> webhooks.shownTo(Caller.of(request), queues.after(cursor, count)),
                QueueView::name);
    }

    @DeleteMapping("/v1/queues/{name}")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    void deleteQueue(@PathVariable String name, HttpServletRequest request) {
        sharing.deleteQueue(checked(name, request));
    }

    @PutMapping("/v1/pools/{name}")
    PoolView putPool(@PathVariable String name, HttpServletRequest request) throws IOException {
        PoolSpec spec = Bodies.record(request, PoolSpec.class);
        return sharing.putPool(checked(name, request), spec);
    }

    @GetMapping("/v1/pools/{name}")
    PoolView pool(@PathVariable String name, HttpServletRequest request) {
        return pools.find(checked(name, request)).orElseThrow(() -> SharingUpdates.missing("pool", name));
    }

    @GetMapping("/v1/pools")
    Page<PoolView> pools(
            @RequestParam(defaultValue = QueryRules.DEFAULT_LIMIT) int limit,
            @RequestParam(defaultValue = "") String cursor,
            HttpServletRequest request) {
        return page(request, limit, count -> pools.after(cursor, count), PoolView::name);
    }

    @DeleteMapping("/v1/pools/{name}")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    void deletePool(@PathVariable String name, HttpServletRequest request) {
        sharing.deletePool(checked(name, request));
    }

    private static String checked(String name, HttpServletRequest request) {
        QueryRules.allowOnly(request);
        return QueryRules.name("name", name);
    }

    private static <T> Page<T> page(
            HttpServletRequest request, int limit, IntFunction<List<T>> first, Function<T, String> name) {
        QueryRules.allowOnly(request, "limit", "cursor");
        QueryRules.checkLimit(limit);
        return Page.first(limit, first.apply(limit + 1), name);
    }
}
