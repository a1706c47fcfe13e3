package dev.weft.executor.work;

import dev.weft.contracts.bus.AssignmentSet.Assignment;
import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.bus.CheckpointFiles;
import dev.weft.contracts.bus.CheckpointStorage;
import java.io.IOException;
import java.time.Instant;
import java.util.Optional;

/** The folders that one host shares with its jobs, and the checkpoint storage that it may share with other hosts. */
public interface JobFolders {
    /**
     * Creates the attempt's folders.
     *
     * @throws StorageBusyException if it should be tried again
     * @throws CheckpointMissingException if the host does not have the checkpoint that the assignment resumes from
     */
    LaunchPlan.Places prepare(Assignment assignment, SecretSource.Values secrets) throws IOException;

    /** The state of the checkpoint storage, for the host's reports. This is thread-safe. */
    CheckpointStorage storage();

    /**
     * Whether the job has checkpoint files in the storage that this attempt used. It is called after the attempt has
     * ended.
     */
    CheckpointFiles filesOf(Assignment assignment);

    /** Asks the job to save by creating the request file, and returns whether the file now exists. */
    boolean request(AttemptId id);

    /** When the job answered by deleting the request file; empty while the file exists. */
    Optional<Instant> answeredAt(AttemptId id);

    /** Leaves a marker for the attempt's other hosts, if the storage can be written. */
    void mark(Assignment assignment, PeerSignal mark);

    /** Whether every host of the attempt has left the marker. Always true for an attempt on one host. */
    boolean markedByAll(Assignment assignment, PeerSignal mark);

    /** What a host tells the other hosts about its part of an attempt. */
    enum PeerSignal {
        /** It has made its last save, or has ended. */
        SAVED,
        SUCCEEDED
    }

    /** The checkpoint storage has not answered yet. */
    final class StorageBusyException extends IOException {
        private static final long serialVersionUID = 1;

        public StorageBusyException(String message) {
            super(message);
        }
    }

    /** The checkpoint is not here, so a launch would restart the job from the beginning. */
    final class CheckpointMissingException extends IOException {
        private static final long serialVersionUID = 1;

        public CheckpointMissingException(String message) {
            super(message);
        }
    }
}
