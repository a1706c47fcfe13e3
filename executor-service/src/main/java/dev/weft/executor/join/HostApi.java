package dev.weft.executor.join;

import dev.weft.contracts.access.HostProtocol;
import dev.weft.contracts.bus.AssignmentSet;
import dev.weft.contracts.bus.Message;
import java.io.IOException;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.core.io.Resource;
import org.springframework.http.MediaType;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.service.annotation.GetExchange;
import org.springframework.web.service.annotation.PostExchange;

/** The routes that a host calls. {@link GatewayClient} makes the client, and a result is empty if the reply has no content. */
public interface HostApi {
    @GetExchange(HostProtocol.SELF)
    Optional<HostProtocol.Member> self() throws IOException, InterruptedException;

    @PostExchange(HostProtocol.JOIN)
    void join(@RequestBody HostProtocol.Application application) throws IOException, InterruptedException;

    @PostExchange(HostProtocol.REPORTS)
    void report(@RequestBody Message report) throws IOException, InterruptedException;

    /** Returns the current set at once if no version is given, and otherwise long-polls for a newer one. */
    @GetExchange(HostProtocol.SET)
    Optional<AssignmentSet> assignmentSet(
            @RequestParam String journal,
            @RequestParam(required = false) @Nullable Long epoch,
            @RequestParam(required = false) @Nullable Long version)
            throws IOException, InterruptedException;

    /** Long-polls for the requests that services want this host to answer. */
    @GetExchange(HostProtocol.QUERIES)
    Optional<HostProtocol.Query[]> queries() throws IOException, InterruptedException;

    @PostExchange(url = HostProtocol.ANSWERS + "/{id}", contentType = MediaType.APPLICATION_OCTET_STREAM_VALUE)
    void answer(
            @PathVariable String id,
            @RequestParam int status,
            @RequestHeader Map<String, String> headers,
            @RequestBody Resource body)
            throws IOException, InterruptedException;

    @GetExchange(HostProtocol.BUNDLES + "/{jobId}/{attempt}/{bundle}")
    Optional<HostProtocol.BundlePiece> bundle(
            @PathVariable String jobId,
            @PathVariable int attempt,
            @PathVariable String bundle,
            @RequestParam int offset)
            throws IOException, InterruptedException;

    @GetExchange(HostProtocol.SECRETS + "/{jobId}/{attempt}")
    Optional<HostProtocol.SecretValues> secrets(@PathVariable String jobId, @PathVariable int attempt)
            throws IOException, InterruptedException;
}
