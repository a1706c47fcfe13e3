package dev.weft.allocator.leader;

import dev.weft.allocator.pool.queries.GridQuery;
import dev.weft.allocator.pool.queries.PoolQueries;
import dev.weft.contracts.api.GridView;
import dev.weft.contracts.api.HostView;
import dev.weft.contracts.api.LiveJobStatus;
import dev.weft.contracts.api.Names;
import dev.weft.contracts.api.Page;
import dev.weft.contracts.services.LiveServiceStatus;
import dev.weft.contracts.sharing.DryRun;
import dev.weft.platform.bus.Partitions;
import dev.weft.platform.web.ApiException;
import dev.weft.platform.web.QueryRules;
import jakarta.servlet.http.HttpServletRequest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ParameterizedTypeReference;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** Serves the grid, the hosts, and the live status of jobs and services, for the pools of every allocator. */
@RestController
class PoolRoutes {
    private final Leaders leaders;
    private final PeerAllocators peers;

    PoolRoutes(Leaders leaders, PeerAllocators peers) {
        this.peers = peers;
        this.leaders = leaders;
    }

    @GetMapping("/v1/grid")
    GridView grid(
            @RequestParam(defaultValue = Names.DEFAULT_POOL) String pool,
            @RequestParam(defaultValue = "" + GridView.MAX_STEP_MINUTES) int stepMinutes,
            @RequestParam(defaultValue = "0") int pastMinutes,
            @RequestParam(defaultValue = "true") boolean rows,
            HttpServletRequest request) {
        QueryRules.allowOnly(request, "pool", "stepMinutes", "pastMinutes", "rows");
        checkRange("stepMinutes", stepMinutes, 1, GridView.MAX_STEP_MINUTES);
        checkRange("pastMinutes", pastMinutes, 0, GridView.MAX_PAST_MINUTES);
        var query = new GridQuery(stepMinutes, Duration.ofMinutes(pastMinutes), rows);
        return peers.askLeader(pool, request, null, new ParameterizedTypeReference<GridView>() {})
                .orElseGet(() -> askOne(pool, queries -> queries.grid(query)).get());
    }

    private static void checkRange(String parameter, int value, int least, int most) {
        if (value < least || value > most) {
            throw ApiException.invalid(parameter, "must be from " + least + " to " + most + ", not " + value);
        }
    }

    private <T> T askOne(String pool, Function<PoolQueries, T> question) {
        if (leaders.isPaused(pool)) {
            throw Leaders.leaderless();
        }
        return leaders
                .<T>ask(
                        Set.of(Partitions.of(pool)),
                        (name, queries) -> name.equals(pool) ? List.of(question.apply(queries)) : List.of())
                .stream()
                .findFirst()
                .orElseThrow(() ->
                        new ApiException(HttpStatus.NOT_FOUND, "no_such_pool", "there is no pool " + pool, "pool"));
    }

    /** The cursor counts the hosts already listed, so deleting one between two pages makes the second skip one. */
    @GetMapping("/v1/hosts")
    Page<HostView> hosts(
            @RequestParam(required = false) @Nullable String pool,
            @RequestParam(defaultValue = QueryRules.DEFAULT_LIMIT) int limit,
            @RequestParam(defaultValue = "0") int cursor,
            HttpServletRequest request) {
        QueryRules.allowOnly(request, "pool", "limit", "cursor");
        QueryRules.checkLimit(limit);
        if (cursor < 0) {
            throw ApiException.invalid("cursor", "cannot be \"" + cursor + "\"");
        }
        if (pool == null) {
            return page(allHosts(request), cursor, limit);
        }
        return peers.askLeader(pool, request, null, new ParameterizedTypeReference<Page<HostView>>() {})
                .orElseGet(() -> page(askOne(pool, PoolQueries::hosts), cursor, limit));
    }

    private static Page<HostView> page(List<HostView> hosts, int cursor, int limit) {
        return new Page<>(
                hosts.stream().skip(cursor).limit(limit).toList(),
                hosts.size() - cursor > limit ? Integer.toString(cursor + limit) : null);
    }

    /** In the same order whichever allocator is asked. */
    @GetMapping("/internal/hosts")
    List<HostView> allHosts(HttpServletRequest request) {
        Set<Integer> own = peers.own(request);
        return Stream.concat(
                        leaders.ask(own, (pool, queries) -> queries.hosts()).stream(),
                        peers
                                .askOthers(
                                        own,
                                        request,
                                        "/internal/hosts",
                                        null,
                                        new ParameterizedTypeReference<List<HostView>>() {})
                                .stream())
                .sorted(Comparator.comparing(HostView::pool))
                .toList();
    }

    @GetMapping("/v1/hosts/{name}")
    HostView host(@PathVariable String name, HttpServletRequest request) {
        QueryRules.allowOnly(request);
        return leaders
                .<HostView>ask(
                        leaders.partitions(),
                        (pool, queries) -> queries.host(name).stream().toList())
                .stream()
                .findFirst()
                .or(() -> allHosts(request).stream()
                        .filter(host -> host.name().equals(name))
                        .findFirst())
                .orElseThrow(() -> new ApiException(HttpStatus.NOT_FOUND, "no_such_host", "there is no host " + name));
    }

    @PostMapping("/internal/services")
    List<LiveServiceStatus> services(@RequestBody Set<String> names, HttpServletRequest request) {
        // A service that has moved may be in two pools, so all are asked.
        Set<Integer> own = peers.own(request);
        return Stream.concat(
                        leaders.ask(own, (pool, queries) -> queries.services(names)).stream(),
                        peers
                                .askOthers(
                                        own,
                                        request,
                                        "/internal/services",
                                        names,
                                        new ParameterizedTypeReference<List<LiveServiceStatus>>() {})
                                .stream())
                .toList();
    }

    @PostMapping("/internal/jobs")
    List<LiveJobStatus> now(@RequestBody Set<String> jobIds, HttpServletRequest request) {
        Set<Integer> own = peers.own(request);
        List<LiveJobStatus> found = new ArrayList<>();
        leaders.<Supplier<List<LiveJobStatus>>>ask(own, (name, queries) -> List.of(queries.now(jobIds)))
                .forEach(answer -> found.addAll(answer.get()));
        if (found.size() < jobIds.size()) {
            found.addAll(peers.askOthers(
                    own, request, "/internal/jobs", jobIds, new ParameterizedTypeReference<List<LiveJobStatus>>() {}));
        }
        return found;
    }

    @GetMapping("/internal/idle-jobs")
    List<String> idleJobs(HttpServletRequest request) {
        Set<Integer> own = peers.own(request);
        List<String> ids = new ArrayList<>(leaders.ask(
                own, (pool, queries) -> List.copyOf(queries.idleJobs().keySet())));
        ids.addAll(peers.askOthers(
                own, request, "/internal/idle-jobs", null, new ParameterizedTypeReference<List<String>>() {}));
        return ids;
    }

    @PostMapping("/internal/dry-runs")
    LiveJobStatus dryRun(@RequestBody DryRun.Question question, HttpServletRequest request) {
        String pool = question.job().pool();

        return peers.askLeader(pool, request, question, new ParameterizedTypeReference<LiveJobStatus>() {})
                .orElseGet(
                        () -> askOne(pool, queries -> queries.dryRun(question)).get());
    }
}
