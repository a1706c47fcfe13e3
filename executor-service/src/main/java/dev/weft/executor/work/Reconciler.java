package dev.weft.executor.work;

import static java.util.Objects.requireNonNull;

import dev.weft.contracts.bus.AssignmentSet;
import dev.weft.contracts.bus.AssignmentSet.Assignment;
import dev.weft.contracts.bus.AttemptHistory;
import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.bus.HostReport;
import dev.weft.contracts.bus.HostReport.Blame;
import dev.weft.contracts.bus.HostReport.End;
import dev.weft.contracts.bus.HostReport.Work;
import dev.weft.contracts.bus.SetVersion;
import dev.weft.contracts.bus.TimeLimit;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.executor.work.Driver.Absent;
import dev.weft.executor.work.Driver.Ended;
import dev.weft.executor.work.Driver.Running;
import dev.weft.executor.work.Driver.Status;
import dev.weft.executor.work.Journal.Contents;
import dev.weft.executor.work.Journal.Entry;
import java.io.UncheckedIOException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Starts and stops one host's attempts to match its assignment set, and reports what is running. It is not thread-safe.
 */
public final class Reconciler {
    private static final Duration RECHECK_SECRETS = Duration.ofMillis(200);

    /** A user waits for the report that a new time limit holds. */
    private static final Duration RECHECK_TIME_LIMIT = Duration.ofMillis(100);

    private final LaunchPreparer launcher;
    private final Map<AttemptId, String> progress = new HashMap<>();
    private final Journal journal;
    private final Driver driver;
    private final CheckpointRequester checkpoints;
    private final Clock clock;

    /** The entries that are known to be archived, so that the disk is not checked for each of them at every step. */
    private final Set<AttemptId> archived = new HashSet<>();

    private Contents contents;
    private Contents written;
    private @Nullable AttemptHistory history;
    private SetVersion historyAskedIn = SetVersion.NONE;
    private Duration recheckIn = HostReport.HEARTBEAT;

    public Reconciler(LaunchPreparer launcher, Journal journal, Driver driver, Duration checkpointGrace, Clock clock) {
        this.checkpoints = new CheckpointRequester(launcher.folders(), driver, checkpointGrace);
        this.launcher = launcher;
        this.journal = journal;
        this.driver = driver;
        this.clock = clock;
        this.contents = journal.read();
        this.written = contents;
        trackCores(contents.entries());
    }

    /** The host's work at one moment, with the version of the set that it reflects. */
    public record Snapshot(
            String journalId,
            SetVersion applied,
            List<Work> attempts,
            @Nullable AttemptHistory history) {}

    public Snapshot snapshot() {
        return new Snapshot(
                contents.journalId(),
                contents.applied(),
                contents.entries().stream()
                        .map(entry -> entry.asWork(progress.get(entry.id())))
                        .toList(),
                history);
    }

    /** The attempts that have been launched and have not ended. */
    public List<Assignment> running() {
        return contents.entries().stream()
                .filter(entry -> entry.startedAt() != null && entry.end() == null)
                .map(Entry::assignment)
                .toList();
    }

    /** For each attempt that has had one. */
    public Map<AttemptId, PeriodicSave> periodicSaves() {
        Map<AttemptId, PeriodicSave> latest = new HashMap<>();
        contents.entries().forEach(entry -> PeriodicSave.of(entry).ifPresent(save -> latest.put(entry.id(), save)));
        return latest;
    }

    /** How soon {@link #reconcile} is due again if nothing happens. */
    public Duration recheckIn() {
        return recheckIn;
    }

    /** Journals the set as the one to run, unless it is meant for another journal or is no newer than the last. */
    public void apply(AssignmentSet set) {
        if (!set.journalId().equals(contents.journalId()) || !contents.applied().isBefore(set.version())) {
            return;
        }
        if (set.historyAfter() != null) {
            if (!set.version().equals(historyAskedIn)) {
                history = HistoryPages.after(set.historyAfter(), journal, contents.entries());
                historyAskedIn = set.version();
            }
            return;
        }
        history = null;
        Map<AttemptId, Assignment> listed = new LinkedHashMap<>();
        set.attempts().forEach(assignment -> listed.put(assignment.id(), assignment));
        List<Entry> entries = new ArrayList<>();
        for (Entry known : contents.entries()) {
            if (!listed.containsKey(known.id())) {
                archiveBeforeUnlisting(known);
            }
            entries.add(known.listedAs(listed.remove(known.id())));
        }
        for (Assignment added : listed.values()) {
            trackCores(entries);
            entries.add(newEntry(added));
        }
        trackCores(entries);
        Contents next = new Contents(contents.journalId(), set.version(), entries);
        try {
            journal.write(next);
        } catch (UncheckedIOException failure) {
            // Stop work even though the journal failed. Only a launch must be journalled first, and the job to stop may
            // be the one that fills the disk.
            entries.stream()
                    .filter(entry -> entry.stop() != null && entry.startedAt() != null && entry.end() == null)
                    .forEach(entry -> driver.stop(entry.id(), requireNonNull(entry.stop())));
            throw failure;
        }
        contents = next;
        written = next;
    }

    /**
     * Archives an attempt that ended before it left the set. A crash or a full disk may have delayed that, and
     * archiving it later would record it as one that the stack gave up.
     */
    private void archiveBeforeUnlisting(Entry entry) {
        var unused = archiveIfEnded(entry.end() == null ? observe(entry, driver.status(entry.id())) : entry);
    }

    /** Returns whether the entry is in the archive now. */
    private boolean archiveIfEnded(Entry entry) {
        if (entry.end() != null && !archived.contains(entry.id()) && journal.archive(entry)) {
            archived.add(entry.id());
        }
        return archived.contains(entry.id());
    }

    /**
     * Every launch is journalled first, so an id that has run and is not in the journal was reused by a stack that was
     * restored from a backup.
     */
    private Entry newEntry(Assignment added) {
        boolean used = driver.status(added.id()) instanceof Ended ended && ended.startedAt() != null;
        return Entry.of(added, launcher.cores().choose(launcher.machine(), added))
                .observed(null, used ? End.undoneByRestore(clock.instant()) : null);
    }

    private void trackCores(List<Entry> entries) {
        launcher.cores().track(launcher.host(), launcher.machine(), entries);
    }

    /**
     * Observes running work, stops what is unwanted, and launches what can start.
     *
     * @param gpus the UUIDs of the GPUs that the host has now, in PCI order
     * @param mayLaunch false while a newer set than the applied one may still be unread
     */
    public void reconcile(List<String> gpus, boolean mayLaunch) {
        recheckIn = HostReport.HEARTBEAT;
        progress.clear();
        List<Entry> entries = new ArrayList<>();
        List<Entry> waiting = new ArrayList<>();
        for (Entry entry : contents.entries()) {
            entries.add(entry.end() == null ? supervise(entry, waiting) : entry);
        }
        if (mayLaunch) {
            launchWhereFree(waiting, entries, gpus);
        }
        // Archive an entry as soon as it has ended, while it still shows whether it was in the set at that time.
        entries.removeIf(entry -> entry.end() != null && archiveIfEnded(entry) && !entry.inSet());
        archived.retainAll(entries.stream().map(Entry::id).collect(Collectors.toSet()));
        contents = new Contents(contents.journalId(), contents.applied(), entries);
        trackCores(entries);
        if (!contents.equals(written)) {
            journal.write(contents);
            written = contents;
        }
    }

    /** Brings the entry up to date, stops it if it is unwanted, and adds it to {@code waiting} if it is yet to start. */
    private Entry supervise(Entry known, List<Entry> waiting) {
        Status status = driver.status(known.id());
        Entry entry = followTimeLimit(known, status);
        if (status instanceof Absent) {
            if (entry.startedAt() != null) {
                return withdraw(entry, Outcome.LOST, "the host's record of the attempt was deleted");
            }
            if (entry.stop() != null) {
                return withdraw(entry, entry.stop(), null);
            }
            waiting.add(entry);
        }
        Entry observed = observe(entry, status);
        return status instanceof Running ? saveOrStop(observed) : observed;
    }

    /** Passes a changed limit on to the driver. Work that has yet to start will be launched with it. */
    private Entry followTimeLimit(Entry entry, Status status) {
        TimeLimit wanted = TimeLimit.of(entry.assignment().spec());
        if (wanted.equals(entry.enforced())) {
            return entry;
        }
        TimeLimit enforced =
                status instanceof Absent ? wanted : driver.timeLimit(entry.id()).orElse(null);
        if (status instanceof Running && enforced != null && !enforced.equals(wanted)) {
            driver.changeTimeLimit(entry.id(), wanted);
            recheckIn = Collections.min(List.of(recheckIn, RECHECK_TIME_LIMIT));
        }
        return entry.enforcing(enforced);
    }

    private Entry saveOrStop(Entry running) {
        Instant now = clock.instant();
        Entry entry = checkpoints.advance(running, now);
        if (entry.stop() != null && !checkpoints.delaysStop(entry, now)) {
            driver.stop(entry.id(), entry.stop());
        } else {
            recheckIn = Collections.min(List.of(recheckIn, checkpoints.recheckIn(entry, now)));
        }
        return entry;
    }

    private void launchWhereFree(List<Entry> waiting, List<Entry> entries, List<String> gpus) {
        List<Assignment> holders = new ArrayList<>();
        entries.stream()
                .filter(entry -> entry.end() == null && !waiting.contains(entry))
                .forEach(entry -> holders.add(entry.assignment()));
        for (Entry entry : waiting) {
            List<String> needed = entry.assignment().gpus();
            List<String> missing =
                    needed.stream().filter(gpu -> !gpus.contains(gpu)).toList();
            if (!missing.isEmpty()) {
                String detail = "host " + launcher.host() + " has no GPU " + String.join(", ", missing);
                entries.set(entries.indexOf(entry), refuse(entry, detail, Blame.HOST));
                continue;
            }
            if (GpuFractions.fitsBeside(entry.assignment(), holders)) {
                entries.set(entries.indexOf(entry), launch(entry, gpus));
            }
            // Work that must wait also holds its GPUs, so that launches keep their order across a restart.
            holders.add(entry.assignment());
        }
    }

    private Entry launch(Entry entry, List<String> gpus) {
        LaunchPreparer.Readiness readiness = launcher.prepare(entry, gpus);
        if (readiness instanceof LaunchPreparer.Waiting waiting) {
            return observe(entry, new Running(null, RECHECK_SECRETS, waiting.progress()));
        }
        if (readiness instanceof LaunchPreparer.Refused refused) {
            return refuse(entry, refused.detail(), refused.blame());
        }
        driver.start(((LaunchPreparer.Ready) readiness).launch());
        return observe(entry, driver.status(entry.id()));
    }

    private Entry refuse(Entry entry, String detail, Blame blame) {
        driver.withdraw(entry.id(), new End(clock.instant(), Outcome.LAUNCH_FAILED, null, detail, blame));
        return observe(entry, driver.status(entry.id()));
    }

    private Entry withdraw(Entry entry, Outcome outcome, @Nullable String detail) {
        driver.withdraw(entry.id(), new End(clock.instant(), outcome, null, detail));
        return observe(entry, driver.status(entry.id()));
    }

    private Entry observe(Entry entry, Status status) {
        if (status instanceof Running running) {
            recheckIn = Collections.min(List.of(recheckIn, running.recheckIn()));
            if (running.progress() != null) {
                progress.put(entry.id(), running.progress());
            }
            return entry.observed(running.startedAt(), null);
        }
        if (status instanceof Ended ended) {
            End end = PortClashes.explain(ended.end(), entry.assignment(), running());
            return checkpoints.conclude(entry.observed(ended.startedAt(), end), end, clock.instant());
        }
        return entry;
    }
}
