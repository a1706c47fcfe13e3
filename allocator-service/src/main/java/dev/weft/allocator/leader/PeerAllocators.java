package dev.weft.allocator.leader;

import dev.weft.allocator.store.LeaderAddresses;
import dev.weft.contracts.api.ApiProblem;
import dev.weft.contracts.bus.Topic;
import dev.weft.contracts.json.Json;
import dev.weft.platform.access.InnerClient;
import dev.weft.platform.access.InnerTokens;
import dev.weft.platform.bus.Partitions;
import dev.weft.platform.web.ApiException;
import jakarta.servlet.http.HttpServletRequest;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.core.ParameterizedTypeReference;
import org.springframework.http.HttpMethod;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Component;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestClientException;
import tools.jackson.core.JacksonException;

/**
 * Forwards a query to the allocators that lead the other partitions, so that any allocator can answer for every pool.
 */
@Component
class PeerAllocators {
    private static final Logger LOG = LoggerFactory.getLogger(PeerAllocators.class);

    /** Marks a forwarded query, which is never forwarded again. It lists the partitions that the answer must cover. */
    private static final String PARTITIONS_HEADER = "X-Weft-Partitions";

    /** Longer than a leader may need to answer a query for the grid. */
    private static final Duration TIMEOUT = Duration.ofSeconds(12);

    private final Leaders leaders;
    private final LeaderAddresses addresses;
    private final RestClient http;

    PeerAllocators(Leaders leaders, LeaderAddresses addresses, InnerTokens tokens) {
        this.leaders = leaders;
        this.addresses = addresses;
        this.http = InnerClient.create(tokens.services(), TIMEOUT);
    }

    /** The partitions for which this allocator answers the request itself. */
    Set<Integer> own(HttpServletRequest request) {
        String asked = request.getHeader(PARTITIONS_HEADER);
        return asked == null ? leaders.partitions() : Set.of(Json.read(asked, Integer[].class));
    }

    /**
     * Repeats the request, with its {@code body} if it has one, to the pool's leader. Empty if that is this allocator.
     */
    <T> Optional<T> askLeader(
            String pool, HttpServletRequest request, @Nullable Object body, ParameterizedTypeReference<T> type) {
        String query = request.getQueryString() == null ? "" : "?" + request.getQueryString();
        return byAllocator(IntStream.of(Partitions.of(pool)), own(request), request).entrySet().stream()
                .findFirst()
                .map(peer -> ask(peer, request.getRequestURI() + query, body, type));
    }

    /** Joins the answers for all the partitions outside {@code own}. */
    <T> List<T> askOthers(
            Set<Integer> own,
            HttpServletRequest request,
            String path,
            @Nullable Object body,
            ParameterizedTypeReference<List<T>> type) {
        return byAllocator(IntStream.range(0, Topic.PARTITIONS), own, request).entrySet().stream()
                .flatMap(peer -> ask(peer, path, body, type).stream())
                .toList();
    }

    private Map<URI, List<Integer>> byAllocator(IntStream wanted, Set<Integer> own, HttpServletRequest request) {
        List<Integer> elsewhere =
                wanted.boxed().filter(partition -> !own.contains(partition)).toList();
        if (elsewhere.isEmpty() || request.getHeader(PARTITIONS_HEADER) != null) {
            return Map.of();
        }
        Map<Integer, URI> urls = addresses.byPartition();
        return elsewhere.stream()
                .collect(Collectors.groupingBy(
                        partition -> Optional.ofNullable(urls.get(partition)).orElseThrow(Leaders::leaderless)));
    }

    private <T> T ask(
            Map.Entry<URI, List<Integer>> peer,
            String path,
            @Nullable Object body,
            ParameterizedTypeReference<T> type) {
        RestClient.RequestBodySpec question = http.method(body == null ? HttpMethod.GET : HttpMethod.POST)
                .uri(peer.getKey().resolve(path))
                .header(PARTITIONS_HEADER, Json.write(peer.getValue()));
        try {
            return (body == null ? question : question.body(body))
                    .retrieve()
                    .onStatus(HttpStatus.NOT_FOUND::isSameCodeAs, (sent, reply) -> {
                        ApiProblem problem = Json.MAPPER.readValue(reply.getBody(), ApiProblem.class);
                        throw new ApiException(HttpStatus.NOT_FOUND, problem.code(), problem.detail(), problem.field());
                    })
                    .requiredBody(type);
        } catch (RestClientException | JacksonException down) {
            LOG.debug("the allocator at {} gave no answer", peer.getKey(), down);
        }
        throw Leaders.leaderless();
    }
}
