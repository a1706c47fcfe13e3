package dev.weft.executor.container;

import dev.weft.contracts.bus.HostReport.End;
import dev.weft.contracts.bus.TimeLimit;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.contracts.json.Json;
import dev.weft.executor.disk.DurableFiles;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * The durable record of a container attempt. It is written before the request that starts the container, and an
 * executor that finds it never sends that request, so a container starts at most once.
 *
 * @param container null if the attempt ended before it had one
 * @param stop written before the stop signal is sent
 */
record ContainerRecord(
        @Nullable Container container,
        @Nullable Instant startedAt,
        @Nullable Stop stop,
        @Nullable End end) {
    static final ContainerRecord NONE = new ContainerRecord(null, null, null, null);

    private static final String FILE = "container.json";

    /**
     * Everything needed to monitor a container, even if the executor's settings have changed since the start.
     *
     * @param gpus how many GPUs must be attached to it
     * @param memoryBytes its limit; null if an earlier release started it
     * @param shareBytes what it may use in a shortage, which the memory guard reads; likewise null
     * @param timer the folder of its {@link LimitTimer}, if its time limit has been changed
     */
    record Container(
            String socket,
            String id,
            String bootId,
            int gpus,
            @Nullable Duration timeLimit,
            Duration grace,
            @Nullable Long memoryBytes,
            @Nullable Long shareBytes,
            @Nullable String timer) {
        /** Each changed limit has a timer of its own, so that the earlier one can be ended by deleting its folder. */
        Container with(TimeLimit limit) {
            return new Container(
                    socket,
                    id,
                    bootId,
                    gpus,
                    limit.length(),
                    grace,
                    memoryBytes,
                    shareBytes,
                    Timekeeper.FOLDER + "-" + UUID.randomUUID());
        }
    }

    record Stop(Instant at, Outcome outcome) {}

    static Optional<ContainerRecord> read(Path folder) {
        try {
            return Optional.of(Json.MAPPER.readValue(Files.readAllBytes(folder.resolve(FILE)), ContainerRecord.class));
        } catch (NoSuchFileException noRecord) {
            return Optional.empty();
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    static boolean isIn(Path folder) {
        return Files.exists(folder.resolve(FILE));
    }

    void write(Path folder) throws IOException {
        Files.createDirectories(folder);
        DurableFiles.replace(folder.resolve(FILE), Json.MAPPER.writeValueAsBytes(this));
    }

    ContainerRecord with(Container changed) {
        return new ContainerRecord(changed, startedAt, stop, end);
    }

    Optional<TimeLimit> timeLimit() {
        return Optional.ofNullable(container).map(started -> new TimeLimit(started.timeLimit()));
    }

    ContainerRecord started(Instant at) {
        return new ContainerRecord(container, at, stop, end);
    }

    ContainerRecord stopping(Outcome outcome) {
        return new ContainerRecord(container, startedAt, new Stop(Instant.now(), outcome), end);
    }

    ContainerRecord ended(End how) {
        return new ContainerRecord(container, startedAt, stop, how);
    }
}
