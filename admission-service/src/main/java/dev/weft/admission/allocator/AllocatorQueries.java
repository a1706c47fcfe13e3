package dev.weft.admission.allocator;

import dev.weft.contracts.api.EstimateQuery;
import dev.weft.contracts.api.HostView;
import dev.weft.contracts.api.LiveJobStatus;
import dev.weft.contracts.bus.JobSubmitted;
import dev.weft.contracts.services.LiveServiceStatus;
import dev.weft.contracts.sharing.DryRun;
import dev.weft.platform.access.InnerClient;
import dev.weft.platform.access.InnerTokens;
import dev.weft.platform.web.FailoverUrls;
import java.net.URI;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.stereotype.Component;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.client.RestClientException;
import org.springframework.web.service.annotation.GetExchange;
import org.springframework.web.service.annotation.PostExchange;
import org.springframework.web.util.DefaultUriBuilderFactory;
import org.springframework.web.util.UriBuilderFactory;

/** Asks the allocator, and for a dry run the forecast service. An answer is empty if the service gave none. */
@Component
public class AllocatorQueries {
    private static final Logger LOG = LoggerFactory.getLogger(AllocatorQueries.class);
    private static final Duration TIMEOUT = Duration.ofSeconds(2);

    /** For a question that no request waits on. A dry run in a pool with a very long queue takes seconds. */
    private static final Duration PATIENT_TIMEOUT = Duration.ofSeconds(20);

    private final Routes routes;
    private final Routes patientRoutes;
    private final FailoverUrls allocators;
    private final URI forecast;

    /** The first argument of each is the service's address. */
    interface Routes {
        @PostExchange("/internal/jobs")
        List<LiveJobStatus> jobs(UriBuilderFactory allocator, @RequestBody List<String> ids);

        @GetExchange("/internal/idle-jobs")
        List<String> idleJobs(UriBuilderFactory allocator);

        @PostExchange("/internal/services")
        List<LiveServiceStatus> services(UriBuilderFactory allocator, @RequestBody List<String> names);

        @GetExchange("/v1/hosts/{name}")
        HostView host(UriBuilderFactory allocator, @PathVariable String name);

        @PostExchange("/internal/dry-runs")
        LiveJobStatus dryRun(UriBuilderFactory allocator, @RequestBody DryRun.Question question);

        @PostExchange(EstimateQuery.PATH)
        EstimateQuery.Answer estimate(UriBuilderFactory forecast, @RequestBody EstimateQuery question);
    }

    AllocatorQueries(
            InnerTokens tokens,
            @Value("${weft.admission.allocator-url}") List<URI> allocators,
            @Value("${weft.admission.forecast-url}") URI forecast) {
        this.routes = InnerClient.create(Routes.class, tokens.services(), TIMEOUT);
        this.patientRoutes = InnerClient.create(Routes.class, tokens.services(), PATIENT_TIMEOUT);
        this.allocators = new FailoverUrls(allocators);
        this.forecast = forecast;
    }

    /** By id, and without the jobs that it does not have. */
    public Optional<Map<String, LiveJobStatus>> jobs(List<String> ids) {
        return askAllocator(allocator -> routes.jobs(allocator, ids))
                .map(jobs -> jobs.stream().collect(Collectors.toMap(LiveJobStatus::jobId, job -> job)));
    }

    /** The ids of the running jobs whose GPUs are all idle. */
    public Optional<List<String>> idleJobs() {
        return askAllocator(routes::idleJobs);
    }

    /** By name, and without the services that it does not have. */
    public Optional<Map<String, LiveServiceStatus>> services(List<String> names) {
        return askAllocator(allocator -> routes.services(allocator, names))
                .map(services -> services.stream()
                        .collect(Collectors.toMap(
                                LiveServiceStatus::name,
                                service -> service,
                                BinaryOperator.maxBy(Comparator.comparingLong(LiveServiceStatus::revision)))));
    }

    public Optional<HostView> host(String name) {
        return askAllocator(allocator -> routes.host(allocator, name));
    }

    public Optional<LiveJobStatus> dryRun(DryRun.Question question) {
        return askAllocator(allocator -> routes.dryRun(allocator, question));
    }

    public Optional<LiveJobStatus> patientDryRun(DryRun.Question question) {
        return askAllocator(allocator -> patientRoutes.dryRun(allocator, question));
    }

    /** The forecast service's estimate of a job that is not stored. */
    public Optional<EstimateQuery.Answer> estimate(JobSubmitted job) {
        return ask(
                forecast,
                service ->
                        routes.estimate(service, new EstimateQuery(job.pool(), job.user(), job.spec(), job.pools())));
    }

    private <T> Optional<T> askAllocator(Function<UriBuilderFactory, T> query) {
        URI allocator = allocators.current();
        Optional<T> answer = ask(allocator, query);
        if (answer.isEmpty()) {
            allocators.failed(allocator);
        }
        return answer;
    }

    private static <T> Optional<T> ask(URI service, Function<UriBuilderFactory, T> query) {
        try {
            return Optional.ofNullable(query.apply(new DefaultUriBuilderFactory(service.toString())));
        } catch (RestClientException down) {
            LOG.debug("a query got no answer", down);
            return Optional.empty();
        }
    }
}
