package dev.weft.allocator.pool.records;

import static java.util.Objects.requireNonNull;

import dev.weft.allocator.pool.hosts.HostRecord;
import dev.weft.allocator.pool.jobs.TrackedJob;
import dev.weft.contracts.bus.AssignmentSet;
import dev.weft.contracts.bus.HostReport;
import dev.weft.contracts.bus.HostUnregistered;
import dev.weft.contracts.bus.Message;
import dev.weft.contracts.bus.SetVersion;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * A pool's hosts in the order of their ids, with the versions of their assignment sets and the messages that are due
 * about them.
 */
public final class HostRegistry {
    /** More than the number of sets that can still be on their way to a host from its previous pool. */
    private static final long UNREAD_SETS = 1_000_000;

    private final String pool;
    private final long epoch;
    private final RestoreState restore;
    private final Map<String, TrackedHost> hosts = new HashMap<>();
    private final Map<Integer, TrackedHost> byId = new TreeMap<>();

    private final Set<String> changed = new LinkedHashSet<>();
    private final Set<String> toRegister = new HashSet<>();
    private final Set<String> setsToSend = new HashSet<>();
    private final List<String> removed = new ArrayList<>();
    private final List<Message> dismissals = new ArrayList<>();

    /**
     * The highest version of an empty set that was sent to a deleted host. If that host registers again it may still
     * read that set, and would then ignore lower versions, so new hosts start above this.
     */
    private SetVersion lastDismissal;

    public HostRegistry(
            String pool, long epoch, RestoreState restore, List<HostRecord> stored, SetVersion lastDismissal) {
        this.lastDismissal = lastDismissal;
        this.pool = pool;
        this.epoch = epoch + restore.epochOffset();
        this.restore = restore;
        stored.forEach(this::enter);
    }

    private TrackedHost enter(HostRecord record) {
        var host = new TrackedHost(record);
        byId.put(host.id(), host);
        hosts.put(record.name(), host);
        return host;
    }

    TrackedHost register(HostReport report) {
        int id = 0;
        while (byId.containsKey(id)) {
            id++;
        }
        SetVersion applied = report.applied();
        boolean isNew = applied.equals(SetVersion.NONE);
        // Sets from its previous pool may still reach it, so this pool's versions start far above those.
        SetVersion past = isNew ? applied : new SetVersion(applied.epoch(), applied.version() + UNREAD_SETS);
        TrackedHost host = enter(HostRecord.of(report, id).with(Collections.max(List.of(lastDismissal, past))));
        if (isNew || !restore.isUnconfirmed()) {
            host.setRecord(host.record().withHistoryTakenUp(restore.restoredAt()));
        }
        if (!isNew) {
            host.observed().markBehind();
        }
        toRegister.add(host.name());
        sendSet(host);
        return host;
    }

    void update(TrackedHost host, HostRecord record) {
        HostRecord before = host.record();
        host.setRecord(record);
        if (!record.equals(before)) {
            changed.add(record.name());
        }
        if (!record.executor().url().equals(before.executor().url())
                || record.gpus().size() != before.gpus().size()
                || !Objects.equals(record.gpuModel(), before.gpuModel())
                || !Objects.equals(
                        record.executor().capacity(), before.executor().capacity())) {
            toRegister.add(record.name());
            // Admission tells the later of two registrations by its set version, so each needs a new one.
            sendSet(host);
        }
    }

    /** A host that has {@code moved} is sent nothing, since a set of this pool's would stop its work in the other. */
    void remove(TrackedHost host, boolean moved) {
        String name = host.name();
        if (!moved) {
            SetVersion last = sendSet(host);
            lastDismissal = Collections.max(List.of(lastDismissal, last));
            dismissals.add(new AssignmentSet(name, host.record().executor().journalId(), last, List.of()));
            dismissals.add(new HostUnregistered(name, pool));
        }
        hosts.remove(name);
        byId.remove(host.id());
        removed.add(name);
        Stream.of(changed, toRegister, setsToSend).forEach(names -> names.remove(name));
    }

    /** Sends the host's whole set with the next write, and returns the version that it will have. */
    SetVersion sendSet(TrackedHost host) {
        if (setsToSend.add(host.name())) {
            host.setRecord(host.record().with(host.record().version().next(epoch)));
            host.observed().setWasSent();
            changed.add(host.name());
        }
        return host.record().version();
    }

    /**
     * Returns the records that have changed since the last call, and adds the sets and registrations to {@code
     * messages}.
     */
    List<HostRecord> takeChanged(
            Function<String, TrackedJob> jobs,
            Function<String, List<String>> awaitedCheckpoints,
            List<Message> messages) {
        messages.addAll(dismissals);
        for (String name : changed) {
            TrackedHost host = get(name);
            HostRecord record = host.record();
            if (setsToSend.contains(name)) {
                messages.add(new AssignmentSet(
                        name,
                        record.executor().journalId(),
                        record.version(),
                        host.attempts().stream()
                                .map(attempt -> jobs.apply(attempt.jobId()).assignmentFor(name))
                                .toList(),
                        awaitedCheckpoints.apply(name),
                        restore.owesHistory(host) ? host.observed().history().lastKey() : null));
            }
            if (toRegister.contains(name)) {
                messages.add(record.registration(pool));
            }
        }
        List<HostRecord> records =
                changed.stream().map(name -> get(name).record()).toList();
        Stream.of(changed, toRegister, setsToSend, dismissals).forEach(Collection::clear);
        return records;
    }

    List<String> takeRemoved() {
        List<String> names = List.copyOf(removed);
        removed.clear();
        return names;
    }

    public SetVersion lastDismissal() {
        return lastDismissal;
    }

    public Optional<TrackedHost> find(String name) {
        return Optional.ofNullable(hosts.get(name));
    }

    public TrackedHost get(String name) {
        return requireNonNull(hosts.get(name), name);
    }

    public TrackedHost get(int id) {
        return requireNonNull(byId.get(id));
    }

    public Collection<TrackedHost> all() {
        return Collections.unmodifiableCollection(byId.values());
    }
}
