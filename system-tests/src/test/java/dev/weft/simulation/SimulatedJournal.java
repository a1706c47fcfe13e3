package dev.weft.simulation;

import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.bus.SetVersion;
import dev.weft.executor.work.Journal;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/** Stands in for a host's journal file. */
final class SimulatedJournal implements Journal {
    /** The one failure that an executor is expected to log. */
    static final class Full extends UncheckedIOException {
        private static final long serialVersionUID = 1;

        Full() {
            super(new IOException("no space left on device"));
        }
    }

    private final SimulatedWorld world;
    private final String host;
    private final Consumer<AttemptId> onEntry;
    private final Map<AttemptId, Entry> archive = new HashMap<>();
    private Contents contents;
    private long refusingUntil;

    SimulatedJournal(SimulatedWorld world, String host, Consumer<AttemptId> onEntry) {
        this.onEntry = onEntry;
        this.world = world;
        this.host = host;
        contents = new Contents("made-at-" + world.now(), SetVersion.NONE, List.of());
    }

    String journalId() {
        return contents.journalId();
    }

    void refuseWrites(long time) {
        refusingUntil = world.now() + time;
    }

    boolean lists(AttemptId id) {
        return contents.entries().stream().anyMatch(entry -> entry.id().equals(id));
    }

    @Override
    public Contents read() {
        return world.stored(contents, Contents.class);
    }

    @Override
    public void write(Contents next) {
        if (world.now() < refusingUntil || world.injects(Fault.FULL_DISK, host)) {
            throw new Full();
        }
        commit(() -> {
            contents = next;
            next.entries().forEach(entry -> onEntry.accept(entry.id()));
        });
    }

    @Override
    public boolean archive(Entry ended) {
        if (!archive.containsKey(ended.id()) && world.now() >= refusingUntil) {
            commit(() -> archive.put(ended.id(), ended));
        }
        return archive.containsKey(ended.id());
    }

    @Override
    public List<AttemptId> archivedIds() {
        return List.copyOf(archive.keySet());
    }

    @Override
    public Optional<Entry> archived(AttemptId id) {
        return Optional.ofNullable(archive.get(id)).map(entry -> world.stored(entry, Entry.class));
    }

    /** The executor may crash on either side of a durable change. */
    void commit(Runnable change) {
        maybeCrash();
        change.run();
        maybeCrash();
    }

    private void maybeCrash() {
        if (world.injects(Fault.EXECUTOR_CRASH, host)) {
            throw new SimulatedCrash();
        }
    }
}
