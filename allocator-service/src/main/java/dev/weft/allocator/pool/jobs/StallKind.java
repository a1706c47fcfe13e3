package dev.weft.allocator.pool.jobs;

import dev.weft.contracts.jobs.PolicySpec;
import dev.weft.contracts.jobs.Reason;
import dev.weft.contracts.jobs.Telemetry;
import java.time.Duration;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The signs that a running job does no work, each with its own time-out. Their names are stored. */
public enum StallKind {
    IDLE("idle", "its GPUs have been idle", "its GPUs were idle", "idleTimeout"),
    NO_OUTPUT("no_output", "it has printed nothing", "it printed nothing", "noOutputTimeout");

    private final String code;
    private final String ongoing;
    private final String past;
    private final String field;

    StallKind(String code, String ongoing, String past, String field) {
        this.code = code;
        this.ongoing = ongoing;
        this.past = past;
        this.field = field;
    }

    public @Nullable Duration timeout(PolicySpec policy) {
        return this == IDLE ? policy.idleTimeout() : policy.noOutputTimeout();
    }

    /** How long one host has seen this sign. Null if it has not, or cannot tell. */
    public @Nullable Duration seenFor(Telemetry telemetry) {
        return this == IDLE ? telemetry.idleFor() : telemetry.noOutputFor();
    }

    public Reason warning(Duration timeout) {
        return new Reason(
                code,
                "%s for half of its %s of %s, and it will be stopped if that goes on"
                        .formatted(ongoing, field, spelled(timeout)));
    }

    /** Its message follows "stopped". */
    Reason stop(Duration timeout) {
        return new Reason(code + "_timeout", "because %s for its %s of %s".formatted(past, field, spelled(timeout)));
    }

    /** As a user may write it, such as 1h30m. */
    private static String spelled(Duration time) {
        return time.toString().substring("PT".length()).toLowerCase(Locale.ROOT);
    }
}
