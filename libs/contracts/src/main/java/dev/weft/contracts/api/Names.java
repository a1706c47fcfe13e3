package dev.weft.contracts.api;

import dev.weft.contracts.schema.TextFormat;
import java.util.regex.Pattern;

/** Names that more than one part of Weft must spell alike. */
public final class Names {
    public static final String DEFAULT_POOL = "default";
    public static final String DEFAULT_QUEUE = "default";
    /** The header in which the gateway tells an inner service who is calling. */
    public static final String USER_HEADER = "X-Weft-User";

    /** Marks a reply to a caller who has acted on another user's jobs as an admin of their queue. */
    public static final String QUEUE_ADMIN_HEADER = "Weft-As-Queue-Admin";

    public static final String IDEMPOTENCY_HEADER = "Idempotency-Key";
    public static final String LAST_EVENT_HEADER = "Last-Event-ID";

    /** Where to read on in a host's log. The reply's length does not say, if a part of the log was dropped. */
    public static final String NEXT_OFFSET_HEADER = "Weft-Next-Offset";

    /** The code of a problem that means: nothing was done, so send the same again after Retry-After. */
    public static final String RATE_LIMITED = "rate_limited";

    /** What {@link #isName} asks for, in the words of a refusal. */
    public static final String RULE = TextFormat.IDENTIFIER_RULE;

    public static final Pattern NAME = TextFormat.IDENTIFIER_PATTERN;

    private Names() {}

    /** Whether the text may name a queue, a pool or a secret. */
    public static boolean isName(String text) {
        return NAME.matcher(text).matches();
    }
}
