package dev.weft.admission.jobs;

import dev.weft.contracts.bus.JobChanged;
import dev.weft.contracts.bus.JobSubmitted;
import dev.weft.contracts.bus.Message;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.JobView;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Lets the simulation keep {@link JobRow}s without a database. */
public final class JobTable {
    private final Map<String, JobRow> rows = new HashMap<>();
    private final List<Runnable> changes = new ArrayList<>();

    public void insert(JobSubmitted job) {
        change(() -> rows.put(job.jobId(), new JobRow(job, null)));
    }

    /** Returns whether the allocator has to be told. */
    public boolean requestCancel(String id) {
        return change(() -> rows.get(id).cancel(HeldReasons.CANCELLED)).isPresent();
    }

    public List<Message> update(String id, int priority, Instant finishBy) {
        return change(() -> Stream.<Message>concat(
                        rows.get(id).prioritize(priority).stream(), rows.get(id).finishBy(finishBy).stream())
                .toList());
    }

    public Optional<Message> found(String id) {
        return change(() -> rows.get(id).found(Instant.EPOCH));
    }

    public void record(JobChanged status) {
        change(() -> {
            rows.get(status.jobId()).record(status);
            return status;
        });
    }

    private <T> T change(Supplier<T> change) {
        changes.add(() -> {
            var unused = change.get();
        });
        return change.get();
    }

    /** Returns what puts the rows back as they are now. */
    public Runnable save() {
        int made = changes.size();
        return () -> {
            changes.subList(made, changes.size()).clear();
            rows.clear();
            changes.forEach(Runnable::run);
        };
    }

    public JobState state(String id) {
        return rows.get(id).state();
    }

    public JobView view(String id) {
        return rows.get(id).view();
    }
}
