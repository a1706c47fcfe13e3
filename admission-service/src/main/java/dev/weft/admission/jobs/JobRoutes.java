package dev.weft.admission.jobs;

import static java.util.Objects.requireNonNullElse;

import dev.weft.admission.events.EventFeed;
import dev.weft.contracts.api.Names;
import dev.weft.contracts.api.Page;
import dev.weft.contracts.bus.JobSubmitted;
import dev.weft.contracts.jobs.Cancellations;
import dev.weft.contracts.jobs.JobArray;
import dev.weft.contracts.jobs.JobRequest;
import dev.weft.contracts.jobs.JobUpdate;
import dev.weft.contracts.jobs.JobView;
import dev.weft.contracts.jobs.PriorityRequest;
import dev.weft.contracts.jobs.Reason;
import dev.weft.contracts.json.Json;
import dev.weft.contracts.sharing.DryRun;
import dev.weft.platform.web.ApiException;
import dev.weft.platform.web.Bodies;
import dev.weft.platform.web.Caller;
import dev.weft.platform.web.QueryRules;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.net.URI;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PatchMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** Submit, read, list, follow, cancel and update. The gateway has already checked the caller. */
@RestController
@RequestMapping("/v1")
class JobRoutes {
    private final Submissions submissions;
    private final Dependencies dependencies;
    private final StoredJobs jobs;
    private final JobManagers managers;
    private final JobUpdates orders;
    private final JobEditor editor;
    private final LiveStatus reasons;
    private final JobTrials trials;
    private final QueueComparison comparison;
    private final EventFeed feed;

    JobRoutes(
            Submissions submissions,
            Dependencies dependencies,
            StoredJobs jobs,
            JobManagers managers,
            JobUpdates orders,
            JobEditor editor,
            LiveStatus reasons,
            JobTrials trials,
            QueueComparison comparison,
            EventFeed feed) {
        this.submissions = submissions;
        this.dependencies = dependencies;
        this.jobs = jobs;
        this.managers = managers;
        this.orders = orders;
        this.editor = editor;
        this.reasons = reasons;
        this.trials = trials;
        this.comparison = comparison;
        this.feed = feed;
    }

    @PostMapping("/jobs")
    ResponseEntity<?> submit(
            @RequestHeader(name = Names.IDEMPOTENCY_HEADER, required = false) @Nullable String key,
            HttpServletRequest request)
            throws IOException {
        // The body is read first, since reading a parameter would consume one that curl -d has called a form.
        JobRequest asked = JobRequest.read(
                Bodies.json(request, JobRequest.class), Caller.of(request).defaultQueue());
        QueryRules.allowOnly(request, "dryRun", "retryId");
        if (isTrue(request, "dryRun")) {
            return ResponseEntity.ok(dryRun(Caller.of(request), asked));
        }
        Submissions.Receipt receipt =
                submissions.submit(Caller.of(request), asked, key, request.getParameter("retryId"));
        JobView job = receipt.job();
        return receipt.isNew()
                ? ResponseEntity.created(URI.create("/v1/jobs/" + job.id()))
                        .body(trials.withRisk(LiveStatus.pending(job)))
                : ResponseEntity.ok(reasons.explain(job));
    }

    private DryRun dryRun(Caller caller, JobRequest asked) {
        if (asked.spec().queues().isEmpty()) {
            return dryRun(submissions.check(caller, asked), asked, reasons.askPool());
        }
        return comparison.dryRun(submissions.offers(caller, asked), (job, askPool) -> dryRun(job, asked, askPool));
    }

    private DryRun dryRun(JobSubmitted job, JobRequest asked, LiveStatus.PoolQuery askPool) {
        JobRequest.ArrayRequest copies = asked.array();
        JobArray first =
                copies == null ? null : new JobArray(job.jobId(), copies.count(), copies.maxRunning(), 0, null);
        Optional<Reason> heldFor = dependencies.obstacleTo(asked);
        DryRun run = reasons.dryRun(job.in(first), heldFor, askPool);
        return heldFor.isEmpty() ? run : trials.whileHeld(run, job.in(first), asked);
    }

    /** Any value but true or false is refused, since a typing mistake would otherwise submit a job or drop a filter. */
    private static boolean isTrue(HttpServletRequest request, String parameter) {
        String given = String.join(",", request.getParameterMap().getOrDefault(parameter, new String[] {"false"}));
        if (!given.equalsIgnoreCase("true") && !given.equalsIgnoreCase("false")) {
            throw ApiException.invalid(parameter, "must be true or false, not \"" + given + "\"");
        }
        return given.equalsIgnoreCase("true");
    }

    @GetMapping("/jobs")
    Page<JobView> list(
            @RequestParam(defaultValue = QueryRules.DEFAULT_LIMIT) int limit,
            @RequestParam(required = false) @Nullable Long cursor,
            HttpServletRequest request) {
        QueryRules.allowOnly(request, "state", "queue", "user", "label", "array", "idle", "limit", "cursor");
        JobFilter filter = JobFilter.of(request);
        return isTrue(request, "idle") ? idlePage(filter, limit, cursor) : page(filter, false, limit, cursor);
    }

    @GetMapping("/arrays")
    Page<JobView> listArrays(
            @RequestParam(defaultValue = QueryRules.DEFAULT_LIMIT) int limit,
            @RequestParam(required = false) @Nullable Long cursor,
            HttpServletRequest request) {
        QueryRules.allowOnly(request, "state", "queue", "user", "label", "limit", "cursor");
        return page(JobFilter.of(request), true, limit, cursor);
    }

    private Page<JobView> page(JobFilter filter, boolean heads, int limit, @Nullable Long cursor) {
        QueryRules.checkLimit(limit);
        Page<JobView> page = jobs.list(filter.newest(heads, cursor, limit + 1), limit);
        return new Page<>(reasons.explain(page.items()), page.next());
    }

    /** The allocator is asked twice, so a job that has become busy in between is dropped from the page. */
    private Page<JobView> idlePage(JobFilter filter, int limit, @Nullable Long cursor) {
        QueryRules.checkLimit(limit);
        Page<JobView> page = jobs.list(
                filter.sql(false)
                        .and(
                                "id in (select jsonb_array_elements_text(cast(? as jsonb)))",
                                Json.write(reasons.idleJobs()))
                        .and("position < ?", cursor),
                limit);
        return new Page<>(
                reasons.explain(page.items()).stream()
                        .filter(job -> job.attempts().stream().anyMatch(attempt -> attempt.idleFor() != null))
                        .toList(),
                page.next());
    }

    @GetMapping("/jobs/{id}")
    JobView get(@PathVariable String id, HttpServletRequest request) {
        QueryRules.allowOnly(request);
        return reasons.explain(jobs.get(id));
    }

    @PostMapping("/jobs/{id}/cancel")
    JobView cancel(@PathVariable String id, HttpServletRequest request) {
        QueryRules.allowOnly(request);
        return orders.cancel(Caller.of(request), id);
    }

    /** Cancels the jobs of one user only, even for an admin, since two users may use the same label. */
    @PostMapping("/jobs/cancel")
    Cancellations cancelByLabel(HttpServletRequest request, HttpServletResponse response) throws IOException {
        // A filter that was sent as a body and ignored would cancel too much.
        if (request.getInputStream().read() >= 0) {
            throw ApiException.invalid("body", "must be empty: give the filter in the query, as in ?label=sweep=lr");
        }
        QueryRules.allowOnly(request, "label", "queue", "user");
        Caller caller = Caller.of(request);
        JobFilter asked = JobFilter.of(request);
        if (asked.labels().isEmpty()) {
            throw ApiException.invalid("label", "is required, as in label=sweep=lr");
        }
        String user = requireNonNullElse(asked.user(), caller.user());
        var unended = new JobFilter(StoredJobs.UNENDED, asked.queue(), user, null, asked.labels());
        return orders.cancel(caller, managers.narrow(caller, user, unended, response));
    }

    @PatchMapping("/jobs/{id}")
    JobView update(@PathVariable String id, HttpServletRequest request) throws IOException, InterruptedException {
        JobUpdate update = Bodies.record(request, JobUpdate.class);
        QueryRules.allowOnly(request);
        JobView job = editor.update(Caller.of(request), id, update);
        return update.changesDeadline() ? reasons.explainWithNewDeadline(job) : reasons.explain(job);
    }

    @PutMapping("/jobs/{id}/priority")
    JobView prioritize(@PathVariable String id, HttpServletRequest request) throws IOException {
        int priority = Bodies.record(request, PriorityRequest.class).priority();
        QueryRules.allowOnly(request);
        return reasons.explain(editor.prioritizeQueued(Caller.of(request), id, priority));
    }

    /** The header wins, since a browser resumes by adding it to the address that it began with. */
    @GetMapping("/events")
    void events(
            @RequestHeader(name = Names.LAST_EVENT_HEADER, required = false) @Nullable Long resumed,
            @RequestParam(required = false) @Nullable Long after,
            HttpServletRequest request,
            HttpServletResponse response)
            throws IOException, InterruptedException {
        QueryRules.allowOnly(request, "job", "state", "queue", "user", "label", "array", "after");
        JobFilter filter = JobFilter.of(request);
        Set<String> ids = Set.copyOf(JobFilter.separated(request, "job"));
        feed.send(
                resumed == null ? after : resumed,
                event -> (ids.isEmpty() || ids.contains(event.jobId())) && filter.matches(event),
                request,
                response);
    }
}
