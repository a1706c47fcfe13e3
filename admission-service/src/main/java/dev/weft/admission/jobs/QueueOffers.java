package dev.weft.admission.jobs;

import static java.util.Objects.requireNonNull;

import dev.weft.admission.fleet.Fleet;
import dev.weft.admission.queues.QueueLimits;
import dev.weft.admission.queues.QueueTable;
import dev.weft.admission.secrets.SecretBindings;
import dev.weft.contracts.access.Role;
import dev.weft.contracts.api.ApiProblem;
import dev.weft.contracts.bus.JobSubmitted;
import dev.weft.contracts.jobs.JobSpec;
import dev.weft.contracts.sharing.QueueSpec;
import dev.weft.platform.web.ApiException;
import dev.weft.platform.web.Caller;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Component;

/** Finds which of a job's {@code queues} can take it, and as what: each has its own pool, limits, defaults and secrets. */
@Component
class QueueOffers {
    private final QueueTable queues;
    private final SecretBindings secrets;
    private final Fleet fleet;

    /** One queue's answer: the job as it would be sent to its pool, or else the refusal. */
    record Offer(
            String queue,
            String pool,
            @Nullable JobSubmitted job,
            @Nullable ApiException refusal) {
        static List<JobSubmitted> usable(List<Offer> offers) {
            return offers.stream()
                    .flatMap(offer -> Stream.ofNullable(offer.job()))
                    .toList();
        }
    }

    QueueOffers(QueueTable queues, SecretBindings secrets, Fleet fleet) {
        this.queues = queues;
        this.secrets = secrets;
        this.fleet = fleet;
    }

    /**
     * In the order named. A queue that does not exist or is closed to the caller is a mistake, and refuses the job, as
     * does finding none that can take it.
     *
     * @param check makes every check of a submission to the queue of that name
     */
    List<Offer> toNew(Caller caller, JobSpec asked, Function<String, JobSubmitted> check) {
        Map<String, String> poolOfQueue = new LinkedHashMap<>();
        asked.queues().forEach(name -> poolOfQueue.put(name, poolOf(caller, name)));
        List<String> pools = poolOfQueue.values().stream().distinct().toList();
        List<Offer> offers = new ArrayList<>();
        poolOfQueue.forEach((name, pool) -> {
            try {
                offers.add(new Offer(name, pool, check.apply(name).among(pools), null));
            } catch (ApiException refusal) {
                offers.add(new Offer(name, pool, null, refusal));
            }
        });
        if (Offer.usable(offers).isEmpty()) {
            throw refusalOfAll(offers);
        }
        return offers;
    }

    private String poolOf(Caller caller, String name) {
        try {
            return queues.usedBy(caller, name).pool();
        } catch (ApiException refusal) {
            ApiProblem problem = refusal.problem();
            throw new ApiException(HttpStatus.valueOf(problem.status()), problem.code(), problem.detail(), "queues");
        }
    }

    /** A refusal that all share, such as that of a missing bundle, is passed on as it is. */
    private static ApiException refusalOfAll(List<Offer> offers) {
        Function<Offer, String> why =
                offer -> requireNonNull(offer.refusal()).problem().detail();
        if (offers.stream().map(why).distinct().count() == 1) {
            return requireNonNull(offers.get(0).refusal());
        }
        return new ApiException(
                HttpStatus.UNPROCESSABLE_CONTENT,
                "no_usable_queue",
                offers.stream()
                        .map(offer -> "In " + offer.queue() + ", " + why.apply(offer) + ".")
                        .collect(Collectors.joining(" ", "none of the queues can take the job. ", "")),
                "queues");
    }

    /**
     * For a job whose queue is open, by the queues as they are now. If none would take it any more, it stays in the one
     * that accepted it, as any job does when its queue changes.
     */
    List<JobSubmitted> toHeld(JobRow row) {
        QueueChoice choice = requireNonNull(row.queueChoice());
        JobSubmitted job = row.submission(null);
        JobSpec stored = row.view().spec();
        JobSpec asked = choice.withoutDefaults(stored);
        List<JobSubmitted> offers = choice.queues().stream()
                .flatMap(name -> offer(job, asked.inQueue(name), choice).stream())
                .toList();
        return offers.isEmpty() ? List.of(job.in(job.pool(), stored)) : offers;
    }

    private Optional<JobSubmitted> offer(JobSubmitted job, JobSpec asked, QueueChoice choice) {
        var owner = new Caller(job.user(), job.submitter().admin() ? Role.ADMIN : Role.USER, job.runAs());
        try {
            QueueSpec queue = queues.usedBy(owner, asked.queue());
            secrets.check(asked, job.user());
            JobSpec spec = QueueLimits.apply(asked, choice.namesPriority(), queue, fleet.hosts(queue.pool()));
            if (choice.timeLimitUpdated() && asked.policy().timeLimit() == null) {
                QueueLimits.checkTimeLimit(null, asked.queue(), queue);
                spec = spec.with(spec.policy().with(spec.policy().priority(), null));
            }
            return Optional.of(job.in(queue.pool(), spec));
        } catch (ApiException ruledOut) {
            return Optional.empty();
        }
    }
}
