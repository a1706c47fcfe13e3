package dev.weft.executor.container;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weft.contracts.bus.AttemptId;
import dev.weft.executor.disk.ExecutorFolders;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;

/**
 * Names and labels the containers of one data folder, so that executors which share an engine do not touch each other's
 * containers.
 */
record ContainerLabels(ExecutorFolders data) {
    static final String LABEL = "dev.weft.executor";

    private static final String HOST = "dev.weft.host";
    private static final String JOB = "dev.weft.job";
    private static final String ATTEMPT = "dev.weft.attempt";
    private static final int ID_LENGTH = 16;

    String id() {
        return UUID.nameUUIDFromBytes(data.root().toString().getBytes(UTF_8))
                .toString()
                .replace("-", "")
                .substring(0, ID_LENGTH);
    }

    String name(String host, AttemptId id) {
        return "weft-" + id.jobId() + "." + id.number() + "-" + host + "-" + id();
    }

    Map<String, String> of(String host, AttemptId id) {
        return Map.of(LABEL, id(), HOST, host, JOB, id.jobId(), ATTEMPT, Integer.toString(id.number()));
    }

    /** The folder of the attempt that a container with these labels belongs to. */
    Optional<Path> attempt(Map<String, String> labels) {
        try {
            AttemptId id = new AttemptId(labels.getOrDefault(JOB, ""), Integer.parseInt(labels.get(ATTEMPT)));
            return Optional.of(data.attempt(labels.getOrDefault(HOST, ""), id));
        } catch (IllegalArgumentException foreignLabels) {
            return Optional.empty();
        }
    }
}
