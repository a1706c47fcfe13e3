package dev.weft.allocator.store;

import dev.weft.allocator.pool.StoredPool;
import dev.weft.allocator.pool.hosts.HostRecord;
import dev.weft.allocator.pool.jobs.TrackedJob;
import dev.weft.contracts.bus.HostUnregistered;
import dev.weft.contracts.bus.JobChanged;
import dev.weft.contracts.bus.Message;
import dev.weft.contracts.bus.StatusRequest;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.Reason;
import dev.weft.contracts.json.Json;
import dev.weft.contracts.services.ReplicaId;
import dev.weft.platform.outbox.Outbox;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Component;

/**
 * Answers admission's {@link StatusRequest} by sending again, from the database, whatever it may have missed of a pool.
 */
@Component
public class StatusAnswers {
    private static final Reason RESULT_LOST =
            new Reason("dead_letter", "the job has ended, but the record that told how was lost");

    private final PoolStore pools;
    private final DeadSubmissions deadSubmissions;
    private final JdbcTemplate jdbc;
    private final Outbox outbox;

    StatusAnswers(PoolStore pools, DeadSubmissions deadSubmissions, JdbcTemplate jdbc, Outbox outbox) {
        this.pools = pools;
        this.deadSubmissions = deadSubmissions;
        this.jdbc = jdbc;
        this.outbox = outbox;
    }

    /** Call this inside the leader's transaction, after the writes of everything that came before the request. */
    public void answer(StatusRequest request) {
        StoredPool pool = pools.find(request.pool()).orElseGet(() -> StoredPool.empty(request.pool()));
        List<Message> answers = new ArrayList<>(ofJobs(request, pool));
        answers.addAll(ofHosts(request, pool));
        pool.services().stream().filter(service -> !service.deleted()).forEach(its -> answers.add(its.endpoints()));
        outbox.add(answers);
    }

    private List<Message> ofJobs(StatusRequest request, StoredPool pool) {
        Map<String, TrackedJob> unended = new HashMap<>();
        pool.jobs().forEach(job -> unended.put(job.id(), job));
        Map<String, Optional<String>> lastStatuses = new HashMap<>();
        jdbc.query(
                "select id, last_status from job where id = any (?) and progress is null",
                row -> {
                    lastStatuses.put(row.getString(1), Optional.ofNullable(row.getString(2)));
                },
                (Object) request.unended().keySet().toArray(String[]::new));
        List<Message> answers = new ArrayList<>();
        request.unended().forEach((id, revision) -> {
            TrackedJob job = unended.get(id);
            Optional<String> last = lastStatuses.getOrDefault(id, Optional.empty());
            if (last.isPresent()) {
                answers.add(Json.read(last.get(), Message.class));
            } else if (ReplicaId.parse(id).isPresent()) {
                // A running replica needs no answer, since its whole status is sent again when it ends.
                return;
            } else if (job != null) {
                if (job.progress().revision() > revision) {
                    answers.add(job.status());
                }
            } else if (lastStatuses.containsKey(id)) {
                // It ended under release 0.1.0, which did not store the last status. If the real one is still on its
                // way, it arrives first and admission ignores this one.
                answers.add(new JobChanged(pool.name(), id, revision + 1, JobState.FAILED, RESULT_LOST, List.of(), 0));
            } else if (!isPostponed(id)) {
                deadSubmissions.fail(pool.name(), id, "its submission was lost on the way to the allocator");
            }
        });
        return answers;
    }

    private boolean isPostponed(String jobId) {
        return !jdbc.queryForList(
                        "select from set_aside where starts_with(payload, '{\"kind\":\"job_submitted\"') and strpos(payload, ?) > 0",
                        "\"jobId\":" + Json.write(jobId))
                .isEmpty();
    }

    /**
     * A silent host that admission does not list in this pool may have moved to another, so it is not registered here
     * again.
     */
    private static List<Message> ofHosts(StatusRequest request, StoredPool pool) {
        Set<String> gone = new HashSet<>(request.hosts());
        List<Message> answers = new ArrayList<>();
        for (HostRecord host : pool.hosts()) {
            if (gone.remove(host.name()) || host.contact() == HostRecord.Contact.REACHABLE) {
                answers.add(host.registration(pool.name()));
            }
        }
        gone.forEach(name -> answers.add(new HostUnregistered(name, pool.name())));
        return answers;
    }
}
