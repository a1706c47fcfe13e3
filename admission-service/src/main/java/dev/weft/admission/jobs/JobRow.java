package dev.weft.admission.jobs;

import static java.util.Objects.requireNonNull;

import dev.weft.contracts.bus.DeadlineChanged;
import dev.weft.contracts.bus.JobCancelled;
import dev.weft.contracts.bus.JobChanged;
import dev.weft.contracts.bus.JobHeld;
import dev.weft.contracts.bus.JobSubmitted;
import dev.weft.contracts.bus.JobWarned;
import dev.weft.contracts.bus.Message;
import dev.weft.contracts.bus.PriorityChanged;
import dev.weft.contracts.bus.TimeLimit;
import dev.weft.contracts.jobs.Attempt;
import dev.weft.contracts.jobs.Estimate;
import dev.weft.contracts.jobs.JobArray;
import dev.weft.contracts.jobs.JobRequest;
import dev.weft.contracts.jobs.JobSpec;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.JobView;
import dev.weft.contracts.jobs.PolicySpec;
import dev.weft.contracts.jobs.Reason;
import dev.weft.contracts.jobs.RunAs;
import dev.weft.contracts.jobs.Submitter;
import dev.weft.contracts.json.Json;
import jakarta.persistence.Column;
import jakarta.persistence.Entity;
import jakarta.persistence.EnumType;
import jakarta.persistence.Enumerated;
import jakarta.persistence.Id;
import jakarta.persistence.Table;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.hibernate.annotations.DynamicUpdate;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/** An accepted job with its latest status, or the head row of an array. Nested values are stored as JSON. */
@Entity
@DynamicUpdate
@Table(name = "job")
class JobRow {
    /** A warning is repeated soon or not at all, so the row need not grow with each attempt's. */
    private static final int REMEMBERED_WARNINGS = 64;

    @Id
    private String id;

    @Column(insertable = false, updatable = false)
    private long position;

    private String pool;
    private String owner;
    private Instant submittedAt;
    private String spec;
    private @Nullable String askedSpec;

    // Only queries read these five.

    @Nullable
    Instant heldUntil;

    String queue;

    @Nullable
    String arrayId;

    @Nullable
    String idempotencyKey;

    @Nullable
    String timeLimitStatus;

    private @Nullable String retryId;

    @Enumerated(EnumType.STRING)
    private JobState state;

    private long revision;
    private boolean cancelRequested;

    /** Says who cancelled the job, if that was not its owner. The allocator's reason does not. */
    private @Nullable String cancelReason;

    private @Nullable String reason;
    private String estimate;
    private String attempts;
    private String @Nullable [] afterIds;
    private String @Nullable [] afterAnyIds;
    private String @Nullable [] waitsFor;
    private boolean held;
    private @Nullable String runAs;
    private @Nullable Boolean byAdmin;
    private boolean head;
    private @Nullable String arrayInfo;
    private long priorityRevision;
    private long deadlineRevision;
    private long announcements;
    private boolean announcementDue;
    private String @Nullable [] warnedOf;
    private @Nullable Instant lastEnd;

    private @Nullable String queueChoice;
    private boolean queueOpen;
    private boolean choiceDue;

    // Only queries read it.
    @Nullable
    Instant queueChosenAt;

    protected JobRow() {}

    JobRow(JobSubmitted job, @Nullable String idempotencyKey) {
        this.idempotencyKey = idempotencyKey;
        id = job.jobId();
        pool = job.pool();
        queue = job.spec().queue();
        owner = job.user();
        byAdmin = job.byAdmin();
        submittedAt = job.submittedAt();
        spec = Json.write(job.spec());
        state = JobState.QUEUED;
        estimate = Json.write(Estimate.fallback(job.spec()));
        attempts = "[]";
    }

    /**
     * Keeps the spec as it was submitted, so that a retry with the same idempotency key is recognised even after the
     * queue's defaults have changed.
     */
    void rememberAsked(JobRequest asked) {
        if (idempotencyKey != null && !Json.write(asked.spec()).equals(spec)) {
            askedSpec = Json.write(asked.spec());
        }
        afterIds = stored(asked.after());
        afterAnyIds = stored(asked.afterAny());
    }

    void rememberRetry(@Nullable String id) {
        retryId = id;
    }

    /**
     * Frees the idempotency key for a new job, if this one has ended and another request made it. A success counts only
     * for the jobs that it followed, so a clean-up runs again after the steps that were run again.
     */
    void yieldKeyTo(String retry, JobRequest again) {
        if (state.hasEnded()
                && !retry.equals(retryId)
                && (state != JobState.SUCCEEDED
                        || swapsAJob(after(), again.after())
                        || swapsAJob(listed(afterAnyIds), again.afterAny()))) {
            idempotencyKey = null;
        }
    }

    /** Whether a dependency has given way to another, rather than only been added or dropped. */
    private static boolean swapsAJob(List<String> before, List<String> now) {
        return !now.containsAll(before) && !before.containsAll(now);
    }

    boolean wasAsked(JobRequest again) {
        JobArray array = array();
        var asked = (ObjectNode) Json.MAPPER.readTree(askedSpec == null ? spec : askedSpec);
        if (byAdmin == null) {
            // Release 0.1.0 stored this job with another default for the field, and without saying whether it was
            // given.
            asked.put("gpuIds", again.spec().launch().gpuIds().wireName());
        }
        for (String name : again.relativeTimes()) {
            // A retry's "07:00" or "+8h" stands for a later instant than the first time, and is still the same request.
            if (asked.hasNonNull(name)) {
                asked.set(name, Json.MAPPER.valueToTree(again.spec()).get(name));
            }
        }
        return Json.MAPPER.treeToValue(asked, JobSpec.class).equals(again.spec())
                && Set.copyOf(listed(afterIds)).equals(Set.copyOf(again.after()))
                && Set.copyOf(listed(afterAnyIds)).equals(Set.copyOf(again.afterAny()))
                && Objects.equals(
                        array == null ? null : new JobRequest.ArrayRequest(array.count(), array.maxRunning()),
                        again.array());
    }

    void join(JobArray array) {
        head = array.index() == null;
        arrayId = head ? null : array.id();
        arrayInfo = Json.write(array);
    }

    /** Keeps the job from starting. {@link JobArrays} picks which of an array's jobs are announced. */
    void hold(@Nullable RunAs account, @Nullable Reason why) {
        held = true;
        announcementDue = arrayInfo == null && !queueOpen;
        runAs = account == null ? null : Json.write(account);
        explain(why);
    }

    void waitFor(List<String> ids, Reason why) {
        waitsFor = stored(ids);
        explain(why);
    }

    /** For a held job that waits for no other job. Returns the submission for the allocator, if it is due. */
    Optional<JobSubmitted> releaseIfDue(Instant now) {
        Instant notBefore = spec().policy().notBefore();
        if (notBefore == null || !now.isBefore(notBefore)) {
            return release(now);
        }
        waitsFor = null;
        heldUntil = notBefore;
        explain(HeldReasons.waitsUntil(notBefore));
        return Optional.empty();
    }

    /** For a new job that names {@code queues}. Call it before {@link #hold}: no pool is told of a job whose queue is open. */
    void offer(QueueChoice choice) {
        queueChoice = Json.write(choice);
        queueOpen = choice.queues().size() > 1;
    }

    /** Puts a job whose queue is open into the queue and pool of {@code offer}, for good. */
    void choose(JobSubmitted offer, Estimate there) {
        if (idempotencyKey != null && askedSpec == null) {
            askedSpec = spec;
        }
        pool = offer.pool();
        queue = offer.spec().queue();
        spec = Json.write(offer.spec());
        estimate = Json.write(there);
        queueOpen = false;
        queueChosenAt = Instant.now();
    }

    /** Returns the submission for the allocator, unless this is a head, or {@link QueueChooser} must first pick its queue. */
    Optional<JobSubmitted> release(Instant now) {
        if (queueOpen && !head) {
            endHold(HeldReasons.choosing(requireNonNull(queueChoice()).queues(), arrayInfo != null));
            held = true;
            choiceDue = true;
            return Optional.empty();
        }
        endHold(null);
        return head ? Optional.empty() : Optional.of(submission(now));
    }

    /**
     * Handles a job that a host has run since the backup that the stack was restored from. Returns the release or
     * cancellation that the allocator still needs.
     */
    Optional<Message> found(Instant now) {
        if (head || state.hasEnded()) {
            return Optional.of(new JobCancelled(pool, id));
        }
        return held ? release(now).map(Message.class::cast) : Optional.empty();
    }

    /** Returns what the allocator is told of a held job. The arguments are as in {@link JobHeld}. */
    JobHeld announce(List<String> after, boolean waitsForOtherPool) {
        announcementDue = false;
        return new JobHeld(submission(null), ++announcements, after, waitsForOtherPool, array());
    }

    JobSubmitted submission(@Nullable Instant releasedAt) {
        JobArray array = array();
        JobSpec launched = spec();
        if (array != null) {
            launched = launched.with(launched.launch()
                    .withVariables(Map.of(
                            "WEFT_ARRAY_ID", array.id(),
                            "WEFT_ARRAY_INDEX", String.valueOf(array.index()),
                            "WEFT_ARRAY_COUNT", String.valueOf(array.count()))));
        }
        RunAs account = runAs == null ? null : Json.read(runAs, RunAs.class);
        var job = new JobSubmitted(pool, id, owner, account, submittedAt, launched, releasedAt, byAdmin).in(array);
        QueueChoice choice = queueChoice();
        return choice == null
                ? job
                : job.among(choice.pools())
                        .in(pool, launched.with(launched.launch().withVariables(Map.of("WEFT_QUEUE", queue))));
    }

    /**
     * Returns the message for the allocator, if it knows of the job. A held job ends at once. Any other is stopping until
     * the allocator says that it has ended, and a head is until its jobs have. Asking again then sends the message again,
     * in case the first became a dead letter.
     */
    Optional<JobCancelled> cancel(Reason why) {
        if (state.hasEnded() || (cancelRequested && head)) {
            return Optional.empty();
        }
        if (!cancelRequested && HeldReasons.namesWhoCancelled(why)) {
            cancelReason = Json.write(why);
            explain(why);
        }
        cancelRequested = true;
        state = held && !head ? JobState.CANCELLED : JobState.STOPPING;
        if (held || head) {
            endHold(why);
            if (announcements == 0) {
                return Optional.empty();
            }
        }
        return Optional.of(new JobCancelled(pool, id));
    }

    /** Returns the message for the allocator, unless the job is held. One that was announced is announced again. */
    Optional<PriorityChanged> prioritize(int priority) {
        changePolicy(policy -> policy.with(priority, policy.timeLimit()));
        changeOpenChoice(QueueChoice::withPriorityUpdated);
        return held || head
                ? Optional.empty()
                : Optional.of(new PriorityChanged(pool, id, ++priorityRevision, priority));
    }

    /** As {@link #prioritize}. */
    Optional<DeadlineChanged> finishBy(@Nullable Instant deadline) {
        changePolicy(policy -> policy.withFinishBy(deadline));
        return held || head
                ? Optional.empty()
                : Optional.of(new DeadlineChanged(pool, id, ++deadlineRevision, deadline));
    }

    /** Only for a held job or a head. The limit of any other is the allocator's to change. */
    void limitUnreleased(TimeLimit limit) {
        setTimeLimit(limit);
        changeOpenChoice(QueueChoice::withTimeLimitUpdated);
        if (announcements == 0) {
            estimate = Json.write(Estimate.fallback(spec()));
        }
    }

    private void changeOpenChoice(UnaryOperator<QueueChoice> change) {
        if (queueOpen) {
            queueChoice = Json.write(change.apply(requireNonNull(queueChoice())));
        }
    }

    private void setTimeLimit(TimeLimit limit) {
        changePolicy(policy -> policy.with(policy.priority(), limit.length()));
    }

    private void changePolicy(UnaryOperator<PolicySpec> change) {
        if (idempotencyKey != null && askedSpec == null) {
            askedSpec = spec;
        }
        JobSpec before = spec();
        spec = Json.write(before.with(change.apply(before.policy())));
        announcementDue |= held && announcements > 0;
    }

    /** False once it has ended, or has been told to. */
    boolean isWanted() {
        return !state.hasEnded() && !cancelRequested;
    }

    /** Brings a head up to date with its jobs. */
    void record(ArrayStateCounts jobs) {
        arrayInfo = Json.write(requireNonNull(array()).with(jobs.byName()));
        if (jobs.haveEnded()) {
            state = jobs.result(cancelRequested);
            endHold(cancelRequested && state == JobState.CANCELLED ? reason() : jobs.incompleteReason());
        } else if (state == JobState.QUEUED && jobs.haveBegun()) {
            state = JobState.RUNNING;
        }
    }

    boolean hasDeadline() {
        return spec().policy().finishBy() != null;
    }

    /** For a head that has ended: when the last of its jobs did. */
    void recordLastEnd(@Nullable Instant end) {
        lastEnd = end;
    }

    private void endHold(@Nullable Reason why) {
        choiceDue = false;
        held = false;
        announcementDue = false;
        waitsFor = null;
        heldUntil = null;
        explain(why);
    }

    private void explain(@Nullable Reason why) {
        reason = why == null ? null : Json.write(why);
    }

    void record(JobChanged change) {
        keepAttempts(change);
        if (change.revision() <= revision) {
            return;
        }
        revision = change.revision();
        if (change.timeLimit() != null) {
            timeLimitStatus = Json.write(change.timeLimit());
            setTimeLimit(change.timeLimit().current());
        }
        state = cancelRequested && !change.state().hasEnded() ? JobState.STOPPING : change.state();
        explain(change.reason());
        if (cancelReason != null && (state == JobState.STOPPING || state == JobState.CANCELLED)) {
            reason = cancelReason;
        }
    }

    /** Returns false if the job has had a warning with this cause. */
    boolean noteWarning(JobWarned warning) {
        List<String> earlier = listed(warnedOf);
        if (earlier.contains(warning.cause())) {
            return false;
        }
        warnedOf = Stream.of(List.of(warning.cause()), warning.covered(), earlier)
                .flatMap(List::stream)
                .distinct()
                .limit(REMEMBERED_WARNINGS)
                .toArray(String[]::new);
        return true;
    }

    /** A status that arrives after a newer one may be the only one that says how an earlier attempt ended. */
    private void keepAttempts(JobChanged change) {
        Map<Integer, Attempt> byNumber = new TreeMap<>();
        Stream.concat(
                        Stream.of(Json.read(attempts, Attempt[].class)),
                        change.attempts().stream()
                                .filter(attempt -> change.revision() > revision || attempt.outcome() != null))
                .forEach(attempt -> byNumber.put(attempt.number(), attempt));
        attempts = Json.write(byNumber.values());
    }

    String id() {
        return id;
    }

    String pool() {
        return pool;
    }

    String owner() {
        return owner;
    }

    long position() {
        return position;
    }

    JobState state() {
        return state;
    }

    boolean isAdmins() {
        return Submitter.of(owner, byAdmin).admin();
    }

    boolean isHeld() {
        return held;
    }

    boolean isAnnouncementDue() {
        return announcementDue;
    }

    boolean isQueueOpen() {
        return queueOpen;
    }

    boolean isChoiceDue() {
        return choiceDue;
    }

    @Nullable
    QueueChoice queueChoice() {
        return queueChoice == null ? null : Json.read(queueChoice, QueueChoice.class);
    }

    boolean isHead() {
        return head;
    }

    /** The dependencies that must succeed. Any other need only end. */
    List<String> after() {
        return listed(afterIds);
    }

    List<String> waitsFor() {
        return listed(waitsFor);
    }

    @Nullable
    JobArray array() {
        return arrayInfo == null ? null : Json.read(arrayInfo, JobArray.class);
    }

    @Nullable
    Reason reason() {
        return reason == null ? null : Json.read(reason, Reason.class);
    }

    private JobSpec spec() {
        return Json.read(spec, JobSpec.class);
    }

    private static List<String> listed(String @Nullable [] ids) {
        return ids == null ? List.of() : List.of(ids);
    }

    private static String @Nullable [] stored(List<String> ids) {
        return ids.isEmpty() ? null : ids.toArray(String[]::new);
    }

    JobView view() {
        JobSpec stored = spec();
        List<Attempt> tried = List.of(Json.read(attempts, Attempt[].class));
        Instant end = tried.isEmpty() ? lastEnd : tried.get(tried.size() - 1).endedAt();
        return new JobView(
                id,
                stored,
                after(),
                listed(afterAnyIds),
                array(),
                owner,
                pool,
                submittedAt,
                state,
                reason(),
                null,
                null,
                null,
                Deadlines.settledRisk(stored.policy().finishBy(), state, end, Instant.now()),
                Json.read(estimate, Estimate.class),
                tried);
    }
}
