package dev.weft.executor.hosts;

import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.bus.HostReport.Work;
import dev.weft.executor.disk.ExecutorFolders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.OptionalLong;

/** Tells whether one host's attempts print. A log grows with every byte, and trimming it never changes its size. */
record LogSizes(ExecutorFolders data, String host) {
    /** With less room than this, writes to the log may be failing. */
    private static final long LEAST_ROOM_BYTES = 1 << 20;

    /**
     * Empty if output may not be reaching the log: its disk is full, or the container engine does not answer, which is
     * the only progress that running work reports.
     *
     * @param unlogged the driver's count of output that the log does not show yet, which is added
     */
    OptionalLong of(Work running, OptionalLong unlogged) {
        return running.progress() == null && unlogged.isPresent()
                ? of(running.id(), unlogged.getAsLong())
                : OptionalLong.empty();
    }

    private OptionalLong of(AttemptId id, long unlogged) {
        Path log = data.log(host, id);
        try {
            return log.toFile().getUsableSpace() < LEAST_ROOM_BYTES
                    ? OptionalLong.empty()
                    : OptionalLong.of(Files.size(log) + unlogged);
        } catch (IOException unreadable) {
            return OptionalLong.empty();
        }
    }
}
