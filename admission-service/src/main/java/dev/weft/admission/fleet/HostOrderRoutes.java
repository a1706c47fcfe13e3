package dev.weft.admission.fleet;

import dev.weft.admission.allocator.AllocatorQueries;
import dev.weft.contracts.api.DrainRequest;
import dev.weft.contracts.api.HostView;
import dev.weft.contracts.bus.HostOrder;
import dev.weft.contracts.schema.RequestReader;
import dev.weft.platform.outbox.Outbox;
import dev.weft.platform.web.ApiException;
import dev.weft.platform.web.Bodies;
import dev.weft.platform.web.QueryRules;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import org.springframework.http.HttpStatus;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

/** Drain, resume and delete. Each replies with its order once that is stored, and the allocator acts on it a moment later. */
@RestController
@RequestMapping("/v1/hosts/{name}")
class HostOrderRoutes {
    private final Fleet fleet;
    private final AllocatorQueries allocator;
    private final Outbox outbox;
    private final TransactionTemplate transactions;

    HostOrderRoutes(Fleet fleet, AllocatorQueries allocator, Outbox outbox, TransactionTemplate transactions) {
        this.fleet = fleet;
        this.allocator = allocator;
        this.outbox = outbox;
        this.transactions = transactions;
    }

    @PostMapping("/drain")
    HostOrder drain(@PathVariable String name, HttpServletRequest request) throws IOException {
        byte[] body = Bodies.read(request, Bodies.MAX_KIB);
        DrainRequest drain = body.length == 0
                ? new DrainRequest(null, null, false)
                : RequestReader.read(RequestReader.parse(body, DrainRequest.class), DrainRequest.class);
        Instant deadline = drain.deadline(Instant.now());
        QueryRules.allowOnly(request);
        return send(new HostOrder(
                fleet.poolOf(name), name, HostOrder.Action.DRAIN, deadline, drain.reason(), drain.evict()));
    }

    @PostMapping("/resume")
    HostOrder resume(@PathVariable String name, HttpServletRequest request) {
        QueryRules.allowOnly(request);
        return send(HostOrder.of(fleet.poolOf(name), name, HostOrder.Action.RESUME));
    }

    @DeleteMapping
    HostOrder delete(@PathVariable String name, HttpServletRequest request) {
        QueryRules.allowOnly(request);
        String pool = fleet.poolOf(name);
        HostView.State state = allocator
                .host(name)
                .orElseThrow(
                        () -> ApiException.unavailable("the allocator does not say whether host " + name + " is gone"))
                .state();
        if (state != HostView.State.UNREACHABLE && state != HostView.State.LOST) {
            throw new ApiException(
                    HttpStatus.CONFLICT,
                    "host_in_use",
                    "host " + name + " is " + state.wireName()
                            + "; stop its executor, and delete it once it is unreachable");
        }
        return send(HostOrder.of(pool, name, HostOrder.Action.DELETE));
    }

    private HostOrder send(HostOrder order) {
        transactions.executeWithoutResult(status -> outbox.add(List.of(order)));
        return order;
    }
}
