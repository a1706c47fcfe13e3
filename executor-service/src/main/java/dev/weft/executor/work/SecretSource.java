package dev.weft.executor.work;

import dev.weft.contracts.bus.AssignmentSet.Assignment;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Provides the values of an assignment's secrets. */
public interface SecretSource {
    /** For an executor that has no gateway or admission to ask. */
    SecretSource NONE = (host, assignment) -> new Missing("this executor has no source of secrets");

    /**
     * Never blocks. It is called only for an assignment that names a secret, just before the launch, and again a few
     * times a second for as long as it returns {@link NotYet}.
     */
    Answer of(String host, Assignment assignment);

    /** The result of asking for an assignment's secrets. */
    sealed interface Answer {}

    /**
     * The values, which must never reach a file, a command line or a log.
     *
     * @param env by the name of the variable
     * @param imagePull the value of the spec's {@code imagePullSecret}
     */
    record Values(Map<String, String> env, @Nullable String imagePull) implements Answer {
        public static final Values EMPTY = new Values(Map.of(), null);

        @Override
        public String toString() {
            return "secrets for " + env.keySet();
        }
    }

    /** The values are still being fetched. The job's owner is shown {@code progress} meanwhile. */
    record NotYet(String progress) implements Answer {}

    /** A secret does not exist, or this job may not use it. The launch fails with this detail. */
    record Missing(String detail) implements Answer {}
}
