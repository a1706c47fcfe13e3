package dev.weft.admission.allocator;

import dev.weft.contracts.api.EstimateQuery;
import dev.weft.contracts.api.HostView;
import dev.weft.contracts.api.JobNow;
import dev.weft.contracts.bus.JobSubmitted;
import dev.weft.contracts.json.Json;
import dev.weft.contracts.services.ServiceNow;
import dev.weft.contracts.sharing.DryRun;
import dev.weft.platform.access.InnerClient;
import dev.weft.platform.access.InnerTokens;
import dev.weft.platform.web.Copies;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.stereotype.Component;
import org.springframework.web.util.UriComponentsBuilder;
import tools.jackson.core.JacksonException;

/** The allocator's answers, and the estimate that a dry run puts to it. Each is absent if it gave none. */
@Component
public class AllocatorQueries {
    private static final Logger LOG = LoggerFactory.getLogger(AllocatorQueries.class);
    private static final Duration TIMEOUT = Duration.ofSeconds(2);

    private final InnerClient http;
    private final Copies allocators;
    private final URI forecast;

    AllocatorQueries(
            InnerTokens tokens,
            @Value("${weft.admission.allocator-url}") List<URI> allocators,
            @Value("${weft.admission.forecast-url}") URI forecast) {
        this.forecast = forecast;
        this.http = new InnerClient(tokens.services());
        this.allocators = new Copies(allocators);
    }

    /** By id, and without the jobs that it does not have. */
    public Optional<Map<String, JobNow>> jobs(List<String> ids) {
        return askAllocator(allocator -> post(allocator.resolve("/internal/jobs"), ids), JobNow[].class)
                .map(jobs -> Stream.of(jobs).collect(Collectors.toMap(JobNow::jobId, job -> job)));
    }

    /** By name, and without the services that it does not have. */
    public Optional<Map<String, ServiceNow>> services(List<String> names) {
        return askAllocator(allocator -> post(allocator.resolve("/internal/services"), names), ServiceNow[].class)
                .map(services -> Stream.of(services)
                        .collect(Collectors.toMap(
                                ServiceNow::name,
                                service -> service,
                                BinaryOperator.maxBy(Comparator.comparingLong(ServiceNow::revision)))));
    }

    public Optional<HostView> host(String name) {
        UriComponentsBuilder route = UriComponentsBuilder.fromPath("/v1/hosts/{name}");
        return askAllocator(allocator -> HttpRequest.newBuilder(allocator.resolve(route.build(name))), HostView.class);
    }

    public Optional<JobNow> dryRun(DryRun.Question question) {
        return askAllocator(allocator -> post(allocator.resolve("/internal/dry-runs"), question), JobNow.class);
    }

    /** The forecast service's estimate of a job that is not stored. */
    public Optional<EstimateQuery.Answer> estimate(JobSubmitted job) {
        var question = new EstimateQuery(job.pool(), job.user(), job.spec());
        return ask(post(forecast.resolve(EstimateQuery.PATH), question), EstimateQuery.Answer.class);
    }

    private static HttpRequest.Builder post(URI route, Object body) {
        return HttpRequest.newBuilder(route)
                .header(HttpHeaders.CONTENT_TYPE, MediaType.APPLICATION_JSON_VALUE)
                .POST(HttpRequest.BodyPublishers.ofString(Json.write(body)));
    }

    private <T> Optional<T> askAllocator(Function<URI, HttpRequest.Builder> request, Class<T> type) {
        URI allocator = allocators.current();
        Optional<T> answer = ask(request.apply(allocator), type);
        if (answer.isEmpty()) {
            allocators.failed(allocator);
        }
        return answer;
    }

    private <T> Optional<T> ask(HttpRequest.Builder request, Class<T> type) {
        try {
            HttpResponse<String> reply =
                    http.send(request.timeout(TIMEOUT).build(), HttpResponse.BodyHandlers.ofString());
            if (reply.statusCode() == HttpStatus.OK.value()) {
                return Optional.of(Json.read(reply.body(), type));
            }
        } catch (IOException | JacksonException down) {
            LOG.debug("a query got no answer", down);
        } catch (InterruptedException stopping) {
            Thread.currentThread().interrupt();
        }
        return Optional.empty();
    }
}
