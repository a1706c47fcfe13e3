package dev.weft.simulation;

import dev.weft.admission.jobs.JobTable;
import dev.weft.admission.usage.HoldTable;
import dev.weft.admission.usage.UsageLedger;
import dev.weft.contracts.bus.JobCancelled;
import dev.weft.contracts.bus.JobChanged;
import dev.weft.contracts.bus.JobFound;
import dev.weft.contracts.bus.JobSubmitted;
import dev.weft.contracts.bus.Message;
import dev.weft.contracts.bus.ReplicaChanged;
import dev.weft.contracts.bus.TimeLimit;
import dev.weft.contracts.bus.TimeLimitRequested;
import dev.weft.contracts.bus.Topic;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.JobView;
import dev.weft.platform.inbox.Subscription;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.springframework.dao.DataAccessResourceFailureException;

/** Admission's job rows and usage ledger, updated by users' requests and by the allocator's decisions. */
final class SimulatedAdmission implements BackupAndRestore.Restorable {
    private final SimulatedDatabase database;
    private final InvariantChecker checker;
    private final JobTable table = new JobTable();
    private final HoldTable ledger = new HoldTable();
    private final UsageLedger holds = ledger.holds();

    /** The jobs as they were when they were accepted. */
    private final Map<String, JobView> jobs = new LinkedHashMap<>();

    private long timeLimitRequests;

    SimulatedAdmission(SimulatedDatabase database, InvariantChecker checker) {
        this.database = database;
        this.checker = checker;
    }

    @Override
    public Runnable save() {
        List<Runnable> tables =
                List.of(table.save(), SimulatedPoolStore.saveTable(jobs), SimulatedPoolStore.saveTable(ledger.rows()));
        return () -> tables.forEach(Runnable::run);
    }

    Subscription subscription() {
        return new Subscription(List.of(Topic.DECISIONS), lease -> messages -> lease.commit(() -> record(messages)));
    }

    private void record(List<Message> messages) {
        for (Message message : messages) {
            if (message instanceof JobFound found
                    && jobs.containsKey(found.job().jobId())) {
                database.send(table.found(found.job().jobId()).stream().toList());
            } else if (message instanceof JobFound found) {
                accept(found.job());
            } else if (message instanceof JobChanged change) {
                change.attempts().forEach(attempt -> holds.record(jobs.get(change.jobId()), attempt));
                table.record(change);
            } else if (message instanceof ReplicaChanged change) {
                holds.record(change);
            }
        }
        checker.checkLedger(ledger.rows(), false);
    }

    void submit(JobSubmitted job) {
        request(() -> accept(job));
    }

    private void accept(JobSubmitted job) {
        table.insert(job);
        jobs.put(job.jobId(), table.view(job.jobId()));
        database.send(List.of(job));
    }

    /** As with a real request, an answer may never come. */
    void requestTimeLimit(String id, Duration length, boolean force) {
        long number = ++timeLimitRequests;
        var limit = new TimeLimit(length == null ? null : length.plusMillis(number));
        checker.timeLimits().requested(number, limit);
        request(() -> {
            if (jobs.containsKey(id)) {
                database.send(List.of(new TimeLimitRequested(jobs.get(id).pool(), number, List.of(id), limit, force)));
            }
        });
    }

    void update(String id, int priority, Instant finishBy) {
        request(() -> database.send(jobs.containsKey(id) ? table.update(id, priority, finishBy) : List.of()));
    }

    void cancel(String id) {
        request(() -> {
            if (jobs.containsKey(id) && table.requestCancel(id)) {
                checker.cancelled(id);
                database.send(List.of(new JobCancelled(jobs.get(id).pool(), id)));
            }
        });
    }

    /**
     * Sends a message through the outbox. Returns false if the request failed, in which case it may or may not have
     * been stored.
     */
    boolean order(Message message) {
        return request(() -> database.send(List.of(message)));
    }

    private boolean request(Runnable writes) {
        try {
            database.inTransaction(writes);
            return true;
        } catch (SimulatedCrash | DataAccessResourceFailureException noAnswer) {
            return false;
        }
    }

    /** Empty if its submission was not stored. */
    Optional<JobState> state(String id) {
        return jobs.containsKey(id) ? Optional.of(table.state(id)) : Optional.empty();
    }

    boolean haveAllEnded() {
        return jobs.keySet().stream().allMatch(id -> table.state(id).hasEnded());
    }

    List<JobView> jobs() {
        return jobs.keySet().stream().map(table::view).toList();
    }

    Map<String, HoldTable.Hold> ledger() {
        return ledger.rows();
    }
}
