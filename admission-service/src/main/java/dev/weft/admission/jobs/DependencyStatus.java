package dev.weft.admission.jobs;

import dev.weft.contracts.jobs.Reason;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The dependencies that a job or a service still waits for, or the reason why it can never run.
 *
 * @param toSucceed the unended ones of its {@code after}
 * @param toEnd the other unended ones of its {@code afterAny}
 */
public record DependencyStatus(
        List<String> toSucceed,
        List<String> toEnd,
        @Nullable Reason failure) {

    public List<String> unended() {
        return Stream.concat(toSucceed.stream(), toEnd.stream()).toList();
    }

    /** Empty once nothing is left to wait for. */
    public Optional<Reason> obstacle() {
        return Optional.ofNullable(
                failure == null && !unended().isEmpty() ? HeldReasons.waitsFor(toSucceed, toEnd) : failure);
    }
}
