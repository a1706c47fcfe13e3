package dev.weft.executor.work;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.bus.AssignmentSet.Assignment;
import dev.weft.contracts.bus.AssignmentSet.CheckpointSchedule;
import dev.weft.contracts.bus.AssignmentSet.Rendezvous;
import dev.weft.contracts.bus.AttemptId;
import dev.weft.executor.TestJob;
import dev.weft.executor.work.Journal.Entry;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

class JournalEntryTest {
    private static final Instant ASKED = Instant.EPOCH.plusSeconds(120);

    @Test
    void itRemembersThatAStopWasForAStallAlsoOnceItIsUnlisted() {
        Assignment first = savingEvery(Duration.ofMinutes(2));

        Entry entry =
                Entry.of(first, null).listedAs(first.withStall("idle_timeout")).listedAs(null);

        assertThat(entry.assignment().stall()).isEqualTo("idle_timeout");
    }

    @Test
    void itsLatestSaveIsKnownWhileOpenAndOnceAnsweredUnlessSavesAreFrequent() {
        Entry entry = Entry.of(savingEvery(Duration.ofMinutes(2)), null);
        CheckpointRequestState open = entry.saving().asked(ASKED);
        CheckpointRequestState answered = open.answered(ASKED.plusSeconds(7), Duration.ofSeconds(7));

        assertThat(PeriodicSave.of(entry)).isEmpty();
        assertThat(PeriodicSave.of(entry.with(open))).contains(new PeriodicSave(ASKED, null));
        assertThat(PeriodicSave.of(entry.with(answered))).contains(new PeriodicSave(ASKED, ASKED.plusSeconds(7)));
        assertThat(PeriodicSave.of(
                        Entry.of(savingEvery(Duration.ofSeconds(10)), null).with(open)))
                .isEmpty();
    }

    private static Assignment savingEvery(Duration interval) {
        return new Assignment(
                new AttemptId("job", 1),
                TestJob.command("job", "true").wanted().spec(),
                List.of(),
                List.of("host"),
                new Rendezvous("127.0.0.1", 1),
                null,
                new CheckpointSchedule(Instant.EPOCH, interval),
                null);
    }
}
