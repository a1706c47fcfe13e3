package dev.weft.executor.work;

import dev.weft.contracts.bus.AssignmentSet.Assignment;
import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.bus.CheckpointFiles;
import dev.weft.contracts.bus.CheckpointStorage;
import java.io.IOException;
import java.time.Instant;
import java.util.Optional;

/** The folders that one host shares with its jobs, and through their checkpoint storage with other hosts. */
public interface JobFolders {
    /**
     * Makes the attempt's folders.
     *
     * @throws StorageBusyException if it should be tried again
     * @throws CheckpointMissingException if the host does not have what the assignment {@code resumes} from
     */
    Launch.Places prepare(Assignment assignment, Secrets.Values secrets) throws IOException;

    /** For the host's reports. Any thread may ask. */
    CheckpointStorage storage();

    /** What the job has in the storage that this attempt used. Asked once the attempt has ended. */
    CheckpointFiles filesOf(Assignment assignment);

    /** Makes sure that the request file exists, and says whether it could. */
    boolean request(AttemptId id);

    /** When the request file was deleted; empty while it is there. */
    Optional<Instant> answeredAt(AttemptId id);

    /** Tells the attempt's other hosts, if the storage allows. */
    void mark(Assignment assignment, Mark mark);

    /** Whether every host of the attempt has left the mark. The only host of an attempt need not have. */
    boolean markedByAll(Assignment assignment, Mark mark);

    /** What a host has to say of its part of an attempt. */
    enum Mark {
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

    /** A launch here would start the job again from nothing. */
    final class CheckpointMissingException extends IOException {
        private static final long serialVersionUID = 1;

        public CheckpointMissingException(String message) {
            super(message);
        }
    }
}
