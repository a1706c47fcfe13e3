package dev.weft.gateway.hosts;

import dev.weft.contracts.access.HostProtocol;
import dev.weft.contracts.access.HostProtocol.Member;
import dev.weft.contracts.access.HostProtocol.Query;
import dev.weft.contracts.bus.AssignmentSet;
import dev.weft.contracts.bus.HostReport;
import dev.weft.contracts.bus.SetVersion;
import dev.weft.contracts.json.Json;
import dev.weft.gateway.access.TokenCheck;
import dev.weft.gateway.access.Tokens;
import dev.weft.gateway.forwarding.Forwarder;
import dev.weft.gateway.forwarding.Upstream;
import dev.weft.platform.web.ApiException;
import dev.weft.platform.web.Bodies;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.context.request.async.DeferredResult;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.node.ObjectNode;

/** What a joined host calls. */
@IfHostsMayJoin
@RestController
class JoinedHostRoutes {
    private static final int MAX_REPORT_KIB = 1024;
    private static final Duration SEND_LIMIT = Duration.ofSeconds(5);

    private final KafkaTemplate<String, String> kafka;
    private final AssignmentSetCache sets;
    private final HostQueryRelay queries;
    private final GatewayHeartbeatSender heartbeats;
    private final Tokens tokens;
    private final Forwarder forwarder;

    JoinedHostRoutes(
            KafkaTemplate<String, String> kafka,
            AssignmentSetCache sets,
            HostQueryRelay queries,
            GatewayHeartbeatSender heartbeats,
            Tokens tokens,
            Forwarder forwarder) {
        this.kafka = kafka;
        this.sets = sets;
        this.queries = queries;
        this.heartbeats = heartbeats;
        this.tokens = tokens;
        this.forwarder = forwarder;
        // The host hears of each failure, and a stack trace for every heartbeat of an outage would flood the log.
        kafka.setProducerListener(null);
    }

    @PostMapping(HostProtocol.REPORTS)
    @ResponseStatus(HttpStatus.NO_CONTENT)
    void report(HttpServletRequest request) throws IOException, InterruptedException {
        Member host = JoinRoutes.member(request);
        // Services fetch from this URL, so a host must not choose it.
        HostReport report = read(Bodies.object(request, MAX_REPORT_KIB)
                .put("url", queries.urlOf(host.host()))
                .put("gateway", heartbeats.name()));
        if (!host.equals(new Member(report.host(), report.pool()))) {
            throw ApiException.forbidden("this credential speaks only for " + host.host() + " in pool " + host.pool());
        }
        try {
            kafka.send(report.topic().topicName(), report.key(), Json.write(report))
                    .get(SEND_LIMIT.toMillis(), TimeUnit.MILLISECONDS);
        } catch (ExecutionException | TimeoutException | RuntimeException down) {
            throw ApiException.noAnswerFrom("Kafka");
        }
    }

    /**
     * An executor's first request. Unlike a poll, it waits until the whole topic has been read, so the set that it
     * returns is the latest.
     */
    @GetMapping(path = HostProtocol.SET, params = "!version")
    ResponseEntity<AssignmentSet> currentSet(@RequestParam String journal, HttpServletRequest request)
            throws InterruptedException {
        sets.catchUp();
        return sets.highest(JoinRoutes.member(request).host(), journal)
                .map(ResponseEntity::ok)
                .orElseGet(JoinedHostRoutes::noNews);
    }

    @GetMapping(path = HostProtocol.SET, params = "version")
    @SuppressWarnings("FutureReturnValueIgnored") // It cannot fail, and the poll has its own time limit.
    DeferredResult<ResponseEntity<AssignmentSet>> nextSet(
            @RequestParam String journal,
            @RequestParam long epoch,
            @RequestParam long version,
            HttpServletRequest request) {
        var poll = new DeferredResult<ResponseEntity<AssignmentSet>>(
                HostProtocol.POLL.toMillis(), JoinedHostRoutes::noNews);
        BooleanSupplier isValid = TokenCheck.validity(request);
        sets.after(JoinRoutes.member(request).host(), journal, new SetVersion(epoch, version))
                .thenAccept(set -> poll.setResult(isValid.getAsBoolean() ? ResponseEntity.ok(set) : noNews()));
        return poll;
    }

    @GetMapping(HostProtocol.QUERIES)
    DeferredResult<List<Query>> queries(HttpServletRequest request) {
        return queries.poll(JoinRoutes.member(request).host());
    }

    @PostMapping(HostProtocol.ANSWERS + "/{id}")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    void answer(@PathVariable String id, @RequestParam int status, HttpServletRequest request) throws IOException {
        Map<String, String> headers = Collections.list(request.getHeaderNames()).stream()
                .filter(name -> name.toLowerCase(Locale.ROOT).startsWith(HostProtocol.ANSWER_HEADERS))
                .collect(Collectors.toMap(name -> name, request::getHeader));
        queries.answer(JoinRoutes.member(request).host(), id, status, headers, request.getInputStream());
    }

    /** Admission checks that the attempt is this host's. A suspended credential may tell what its host runs, and gets no secret or code. */
    @GetMapping({HostProtocol.SECRETS + "/{job}/{attempt}", HostProtocol.BUNDLES + "/{job}/{attempt}/{bundle}"})
    void launchData(HttpServletRequest request, HttpServletResponse response) throws IOException {
        if (tokens.isSuspended(TokenCheck.token(request))) {
            throw ApiException.unavailable(Tokens.SUSPENDED);
        }
        forwarder.forward(Upstream.ADMISSION, request, response);
    }

    private static HostReport read(ObjectNode body) {
        try {
            return Json.MAPPER.treeToValue(body, HostReport.class);
        } catch (JacksonException misfit) {
            throw new ApiException(
                    HttpStatus.BAD_REQUEST,
                    "bad_request",
                    "this is not a host's report: " + misfit.getOriginalMessage());
        }
    }

    private static ResponseEntity<AssignmentSet> noNews() {
        return ResponseEntity.noContent().build();
    }
}
