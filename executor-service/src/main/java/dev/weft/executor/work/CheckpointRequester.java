package dev.weft.executor.work;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.weft.contracts.bus.AssignmentSet.Assignment;
import dev.weft.contracts.bus.AssignmentSet.CheckpointSchedule;
import dev.weft.contracts.bus.HostReport;
import dev.weft.contracts.bus.HostReport.End;
import dev.weft.contracts.jobs.Checkpoint;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.contracts.jobs.Saves;
import dev.weft.executor.work.JobFolders.PeerSignal;
import dev.weft.executor.work.Journal.Entry;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** Asks cooperative jobs to save a checkpoint, periodically and before a preemption, and records their answers. */
final class CheckpointRequester {
    /**
     * During a preemption another job is waiting for the GPUs. A periodic answer can be read late, since the request
     * folder keeps its time.
     */
    private static final Duration RECHECK_STOPPING = Duration.ofMillis(100);

    private final JobFolders folders;
    private final Driver driver;
    private final Duration defaultGrace;

    CheckpointRequester(JobFolders folders, Driver driver, Duration defaultGrace) {
        this.folders = folders;
        this.driver = driver;
        this.defaultGrace = defaultGrace;
    }

    /** Records any answer of a running attempt, and asks it to save if a request is due. */
    Entry advance(Entry entry, Instant now) {
        if (!cooperates(entry)) {
            return entry;
        }
        Entry current = recordAnswer(entry, now);
        CheckpointRequestState saving = current.saving();
        if (entry.stop() == null) {
            return nextRequest(current).filter(due -> !due.isAfter(now)).isPresent() ? ask(current, now) : current;
        }
        if (entry.stop() != Outcome.PREEMPTED) {
            return current;
        }
        if (saving.stopSince() == null) {
            return ask(current.with(saving.stopping(now)), now);
        }
        if (saving.savedForStop()) {
            folders.mark(entry.assignment(), PeerSignal.SAVED);
            return current;
        }
        return saving.askedAt() == null ? ask(current, now) : current;
    }

    /**
     * Whether a preemption must still wait. No host stops its ranks until all hosts have saved, since a collective save
     * needs every rank.
     */
    boolean delaysStop(Entry entry, Instant now) {
        Instant since = entry.saving().stopSince();
        if (entry.stop() != Outcome.PREEMPTED || since == null) {
            return false;
        }
        Assignment assignment = entry.assignment();
        boolean saved = entry.saving().savedForStop() && folders.markedByAll(assignment, PeerSignal.SAVED);
        return !saved && Duration.between(since, now).compareTo(grace(entry)) < 0;
    }

    Duration recheckIn(Entry entry, Instant now) {
        if (!cooperates(entry)) {
            return HostReport.HEARTBEAT;
        }
        if (entry.stop() != null) {
            return RECHECK_STOPPING;
        }
        return nextRequest(entry)
                .map(due -> due.isAfter(now) ? Duration.between(now, due).plusMillis(1) : HostReport.HEARTBEAT)
                .orElse(HostReport.HEARTBEAT);
    }

    /** Decides the attempt's final outcome, and records which checkpoint files it has left for the next attempt. */
    Entry conclude(Entry entry, End end, Instant now) {
        Entry ended = cooperates(entry) ? recordAnswer(entry, now) : entry;
        End judged = end;
        if (cooperates(entry) && entry.stop() == Outcome.PREEMPTED) {
            folders.mark(entry.assignment(), PeerSignal.SAVED);
            judged = afterRequestToStop(ended, end);
        }
        if (judged.outcome() == Outcome.SUCCEEDED) {
            folders.mark(entry.assignment(), PeerSignal.SUCCEEDED);
        }
        boolean checksFiles = entry.assignment().spec().policy().cooperates()
                && (entry.startedAt() != null || entry.assignment().resumes() != null);
        return ended.observed(null, checksFiles ? judged.leaving(folders.filesOf(entry.assignment())) : judged);
    }

    /**
     * Counts an exit during a preemption as the preemption. A job that fails while saving most likely lost a peer, and
     * must not use up a retry. One that exits with 0 on the signal or after its save has most likely not finished, and
     * if it has, resuming it costs little.
     */
    private End afterRequestToStop(Entry entry, End end) {
        Instant since = entry.saving().stopSince();
        if (since == null || end.at().isBefore(since.minusMillis(1))) {
            return end;
        }
        boolean obeyed = (entry.saving().savedForStop() || checkpointSpec(entry).signal() != null)
                && end.at().isBefore(since.plus(grace(entry)));
        if (end.outcome() == Outcome.FAILED || (end.outcome() == Outcome.SUCCEEDED && obeyed)) {
            String verb = end.outcome() == Outcome.FAILED ? "failed" : "exited";
            return new End(
                    end.at(), Outcome.PREEMPTED, end.exitCode(), "the job " + verb + " after it was asked to save");
        }
        return end;
    }

    private Duration grace(Entry entry) {
        return requireNonNullElse(checkpointSpec(entry).grace(), defaultGrace);
    }

    /**
     * Creates the request file before the request is journalled. Otherwise, after a crash between the two, the missing
     * file would look like an answer.
     */
    private Entry ask(Entry entry, Instant now) {
        if (!folders.request(entry.id())) {
            return entry;
        }
        String signal = checkpointSpec(entry).signal();
        if (signal != null) {
            driver.signal(entry.id(), signal);
        }
        return entry.with(entry.saving().asked(now));
    }

    private Entry recordAnswer(Entry entry, Instant now) {
        Instant askedAt = entry.saving().askedAt();
        if (askedAt == null) {
            return entry;
        }
        return folders.answeredAt(entry.id())
                .map(at -> Collections.max(List.of(askedAt, at.isAfter(now) ? now : at)))
                .map(at -> entry.with(entry.saving().answered(at, Duration.between(askedAt, at))))
                .orElse(entry);
    }

    /** Requests that fall due during a save are skipped, so that a slow save still leaves time for work. */
    private static Optional<Instant> nextRequest(Entry entry) {
        CheckpointSchedule rhythm = entry.rhythm();
        if (rhythm == null || rhythm.every().toMillis() <= 0) {
            return Optional.empty();
        }
        Saves saves = entry.saving().saves();
        return Stream.of(
                        rhythm.from(),
                        entry.startedAt(),
                        entry.saving().promptedAt(),
                        saves == null ? null : saves.lastAt())
                .filter(Objects::nonNull)
                .max(Instant::compareTo)
                .map(last -> Duration.between(rhythm.from(), last).dividedBy(rhythm.every()) + 1)
                .map(periods -> rhythm.from().plus(rhythm.every().multipliedBy(periods)));
    }

    private static boolean cooperates(Entry entry) {
        return entry.startedAt() != null && entry.assignment().spec().policy().cooperates();
    }

    private static Checkpoint checkpointSpec(Entry entry) {
        return requireNonNull(entry.assignment().spec().policy().checkpoint());
    }
}
