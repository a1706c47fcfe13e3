package dev.weft.admission.jobs;

import static java.util.Objects.requireNonNull;

import dev.weft.admission.bundles.StoredBundles;
import dev.weft.admission.events.EventLog;
import dev.weft.admission.fleet.Fleet;
import dev.weft.admission.fleet.HostSize;
import dev.weft.admission.jobs.QueueOffers.Offer;
import dev.weft.admission.queues.QueueLimits;
import dev.weft.admission.queues.QueueTable;
import dev.weft.admission.secrets.SecretBindings;
import dev.weft.contracts.api.Names;
import dev.weft.contracts.bus.JobSubmitted;
import dev.weft.contracts.jobs.JobArray;
import dev.weft.contracts.jobs.JobRequest;
import dev.weft.contracts.jobs.JobSpec;
import dev.weft.contracts.jobs.JobView;
import dev.weft.contracts.sharing.DryRun;
import dev.weft.contracts.sharing.QueueSpec;
import dev.weft.platform.outbox.Outbox;
import dev.weft.platform.web.ApiException;
import dev.weft.platform.web.Caller;
import jakarta.persistence.EntityManager;
import jakarta.persistence.PersistenceException;
import java.security.SecureRandom;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DataIntegrityViolationException;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Service;
import org.springframework.transaction.support.TransactionTemplate;

/** Accepts a job: stores it, with its message to the allocator, in one transaction. */
@Service
class Submissions {
    private static final int MAX_KEY_CHARS = 255;
    /** Crockford's base 32. Twelve of these make a collision unlikely in a billion jobs. */
    private static final String ID_ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz";

    private static final int ID_CHARS = 12;

    private final SecureRandom random = new SecureRandom();
    private final JobRows rows;
    private final EntityManager entities;
    private final Fleet fleet;
    private final QueueTable queues;
    private final SecretBindings secrets;
    private final StoredBundles bundles;
    private final Dependencies dependencies;
    private final JobArrays arrays;
    private final QueueOffers offers;
    private final QueueChooser chooser;
    private final EventLog events;
    private final Outbox outbox;
    private final TransactionTemplate transactions;

    private final GroupCommit<Request> groupCommit = new GroupCommit<>(this::acceptTogether);

    record Receipt(JobView job, boolean isNew) {}

    private static final class Request {
        final Caller caller;
        final JobRequest asked;
        final @Nullable String key;
        /** Set once the job is committed. */
        @Nullable
        Receipt receipt;

        Request(Caller caller, JobRequest asked, @Nullable String key) {
            this.caller = caller;
            this.asked = asked;
            this.key = key;
        }
    }

    /** Caches the queues and host sizes that one transaction has read. */
    private static final class ReadCache {
        final Map<List<Object>, QueueSpec> queues = new HashMap<>();
        final Map<String, List<HostSize>> hostSizes = new HashMap<>();
    }

    Submissions(
            JobRows rows,
            EntityManager entities,
            Fleet fleet,
            QueueTable queues,
            SecretBindings secrets,
            StoredBundles bundles,
            Dependencies dependencies,
            JobArrays arrays,
            QueueOffers offers,
            QueueChooser chooser,
            EventLog events,
            Outbox outbox,
            TransactionTemplate transactions) {
        this.rows = rows;
        this.entities = entities;
        this.fleet = fleet;
        this.queues = queues;
        this.secrets = secrets;
        this.bundles = bundles;
        this.dependencies = dependencies;
        this.arrays = arrays;
        this.offers = offers;
        this.chooser = chooser;
        this.events = events;
        this.outbox = outbox;
        this.transactions = transactions;
    }

    /** With a {@code retryId}, the key passes to a new job if its present one has failed, or followed a replaced job. */
    Receipt submit(Caller caller, JobRequest asked, @Nullable String key, @Nullable String retryId) {
        String user = caller.user();
        if (key != null && (key.isBlank() || key.length() > MAX_KEY_CHARS)) {
            throw ApiException.invalid(Names.IDEMPOTENCY_HEADER, "must have 1 to " + MAX_KEY_CHARS + " characters");
        }
        if (retryId != null && (key == null || !Names.isName(retryId))) {
            throw ApiException.invalid(
                    "retryId", key == null ? "needs an " + Names.IDEMPOTENCY_HEADER : "must be " + Names.RULE);
        }
        boolean namesQueues = !asked.spec().queues().isEmpty();
        if (isPlain(asked) && namesQueues && isUnused(user, key)) {
            return chooser.chooseAndStore(
                    Offer.usable(offers(caller, asked)), chosen -> acceptAlone(caller, asked, key, retryId, chosen));
        } else if (isPlain(asked) && !namesQueues && retryId == null) {
            var request = new Request(caller, asked, key);
            groupCommit.submit(request);
            if (request.receipt != null) {
                return request.receipt;
            }
        }
        return acceptAlone(caller, asked, key, retryId, Optional.empty());
    }

    /** {@code chosen} is the queue of a job that names several, if that is known already. */
    private Receipt acceptAlone(
            Caller caller, JobRequest asked, @Nullable String key, @Nullable String retryId, Optional<DryRun> chosen) {
        String user = caller.user();
        try {
            return requireNonNull(transactions.execute(status -> {
                if (key != null && retryId != null) {
                    freeKeyForRetry(user, key, retryId, asked);
                }
                return earlier(user, asked, key)
                        .orElseGet(() -> asked.spec().queues().isEmpty()
                                ? accept(caller, asked, key, retryId)
                                : acceptAmongQueues(caller, asked, key, retryId, chosen));
            }));
        } catch (DataIntegrityViolationException | PersistenceException lostRace) {
            // Another request with this key committed first.
            return earlier(user, asked, key).orElseThrow(() -> lostRace);
        }
    }

    /** Of two retries at once, the second waits for the lock, and then finds the job that the first has made. */
    private void freeKeyForRetry(String user, String key, String retryId, JobRequest asked) {
        rows.findLockedByOwnerAndIdempotencyKey(user, key).ifPresent(row -> row.yieldKeyTo(retryId, asked));
        entities.flush();
    }

    private static boolean isPlain(JobRequest asked) {
        return asked.after().isEmpty()
                && asked.afterAny().isEmpty()
                && asked.spec().policy().notBefore() == null
                && asked.array() == null;
    }

    /**
     * Accepts several submissions in one transaction, since a commit costs several times as much as a job in it. A
     * submission that is refused, or that repeats an idempotency key, gets no receipt here, and its own thread then
     * handles it alone.
     */
    private void acceptTogether(List<Request> requests) {
        Map<Request, Receipt> receipts = new HashMap<>();
        try {
            transactions.executeWithoutResult(status -> {
                var cache = new ReadCache();
                List<JobSubmitted> accepted = new ArrayList<>();
                // The keys are read first, since each query would flush the rows before it one by one.
                for (Request request : requests.stream()
                        .filter(one -> isUnused(one.caller.user(), one.key))
                        .toList()) {
                    checkQuietly(request, cache).ifPresent(submission -> {
                        JobRow row = rowOf(submission, request.asked, request.key);
                        entities.persist(row);
                        secrets.bind(submission);
                        accepted.add(submission);
                        receipts.put(request, new Receipt(row.view(), true));
                    });
                }
                outbox.add(accepted);
            });
            receipts.forEach((request, receipt) -> request.receipt = receipt);
        } catch (DataIntegrityViolationException oneIsAtFault) {
            // For example, two of the batch share an idempotency key. Nothing was stored, so each thread can try
            // alone. Any other failure may have come after the commit, so it is not retried.
        }
    }

    private boolean isUnused(String user, @Nullable String key) {
        return key == null || rows.findByOwnerAndIdempotencyKey(user, key).isEmpty();
    }

    private Optional<JobSubmitted> checkQuietly(Request request, ReadCache cache) {
        try {
            return Optional.of(check(request.caller, request.asked, cache));
        } catch (ApiException refused) {
            return Optional.empty();
        }
    }

    /** This comes before any check, so that a retry gets its job even if the pool has changed since. */
    private Optional<Receipt> earlier(String user, JobRequest asked, @Nullable String key) {
        Optional<JobRow> job =
                Optional.ofNullable(key).flatMap(given -> rows.findByOwnerAndIdempotencyKey(user, given));
        if (job.isPresent() && !job.get().wasAsked(asked)) {
            throw new ApiException(
                    HttpStatus.CONFLICT,
                    "idempotency_conflict",
                    "this Idempotency-Key was used for " + job.get().view().id() + ", with a different body",
                    Names.IDEMPOTENCY_HEADER);
        }
        return job.map(same -> new Receipt(same.view(), false));
    }

    /** The job as it would be sent to the allocator, if it passes every check. */
    JobSubmitted check(Caller caller, JobRequest asked) {
        return check(caller, asked, new ReadCache());
    }

    /** What each of the job's {@code queues} says to it. At least one takes it. */
    List<Offer> offers(Caller caller, JobRequest asked) {
        var cache = new ReadCache();
        return offers.toNew(caller, asked.spec(), name -> check(caller, asked, name, cache));
    }

    private JobSubmitted check(Caller caller, JobRequest asked, ReadCache cache) {
        return check(caller, asked, asked.spec().queue(), cache);
    }

    private JobSubmitted check(Caller caller, JobRequest asked, String name, ReadCache cache) {
        JobSpec inQueue = asked.spec().inQueue(name);
        QueueSpec queue = cache.queues.computeIfAbsent(List.of(caller, name), both -> queues.usedBy(caller, name));
        Deadlines.checkAhead(asked.spec().policy().finishBy(), Instant.now());
        Deadlines.checkAfterNotBefore(asked.spec().policy(), "notBefore");
        secrets.check(inQueue, caller.user());
        bundles.check(asked.spec().launch(), caller.user());
        JobSpec spec = QueueLimits.apply(
                inQueue, asked.namesPriority(), queue, cache.hostSizes.computeIfAbsent(queue.pool(), fleet::hosts));
        if (asked.array() != null) {
            JobArrays.checkSize(spec, asked.array());
        }
        // PostgreSQL keeps microseconds, and the job must read back as it was returned.
        return new JobSubmitted(
                queue.pool(),
                newId(),
                caller.user(),
                caller.runAs(),
                Instant.now().truncatedTo(ChronoUnit.MICROS),
                spec,
                null,
                caller.isAdmin());
    }

    private Receipt accept(Caller caller, JobRequest asked, @Nullable String key, @Nullable String retryId) {
        JobSubmitted submission = check(caller, asked);
        JobRow row = rowOf(submission, asked, key);
        row.rememberRetry(retryId);
        secrets.bind(submission);
        if (isPlain(asked)) {
            entities.persist(row);
            outbox.add(List.of(submission));
        } else {
            acceptHeld(row, submission, asked);
        }
        return new Receipt(row.view(), true);
    }

    private Receipt acceptAmongQueues(
            Caller caller, JobRequest asked, @Nullable String key, @Nullable String retryId, Optional<DryRun> chosen) {
        List<JobSubmitted> usable = Offer.usable(offers(caller, asked));
        JobSubmitted first = usable.get(0);
        JobRow row = rowOf(first, asked, key);
        row.rememberRetry(retryId);
        usable.forEach(offer -> secrets.bind(row.id(), offer));
        row.offer(QueueChoice.of(asked, first, usable));
        chosen.ifPresent(
                run -> QueueChooser.offerFor(run, usable).ifPresent(offer -> row.choose(offer, run.estimate())));
        acceptHeld(row, first, asked);
        return new Receipt(row.view(), true);
    }

    private static JobRow rowOf(JobSubmitted submission, JobRequest asked, @Nullable String key) {
        var row = new JobRow(submission, key);
        row.rememberAsked(asked);
        return row;
    }

    private void acceptHeld(JobRow row, JobSubmitted submission, JobRequest asked) {
        JobRequest.ArrayRequest copies = asked.array();
        if (copies != null) {
            row.join(new JobArray(row.id(), copies.count(), copies.maxRunning(), null, null));
        }
        row.hold(submission.runAs(), null);
        outbox.add(Dependencies.settle(row, dependencies.check(asked.after(), asked.afterAny())).stream()
                .toList());
        entities.persist(row);
        if (copies != null) {
            arrays.fill(row, submission);
        }
        events.announceOnCommit();
    }

    private String newId() {
        var id = new StringBuilder("job-");
        random.ints(ID_CHARS, 0, ID_ALPHABET.length()).forEach(digit -> id.append(ID_ALPHABET.charAt(digit)));
        return id.toString();
    }
}
