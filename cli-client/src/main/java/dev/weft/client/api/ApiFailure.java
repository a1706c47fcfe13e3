package dev.weft.client.api;

import dev.weft.client.console.CommandException;
import dev.weft.client.console.Text;
import org.jspecify.annotations.Nullable;

/** A call that did not succeed, and whether trying again could help. */
public final class ApiFailure extends RuntimeException {
    private static final long serialVersionUID = 1;

    public enum Kind {
        /** The API understood the request, and refused it. */
        REFUSED,
        /** The user has reached their limit of open logs and streams. The request had no effect. */
        BUSY,

        /** No connection was made, so nothing was sent. */
        UNREACHABLE,
        /** No usable reply came, so the request may or may not have taken effect. */
        UNANSWERED
    }

    private final Kind kind;
    private final @Nullable String field;
    private final String code;

    public ApiFailure(Kind kind, String message) {
        this(kind, message, null);
    }

    public ApiFailure(Kind kind, String message, @Nullable String field) {
        this(kind, message, field, "");
    }

    ApiFailure(Kind kind, String message, @Nullable String field, String code) {
        super(Text.printable(message));
        this.kind = kind;
        this.field = field;
        this.code = code;
    }

    /** The code of the API's problem, or an empty string. */
    public String code() {
        return code;
    }

    /** The field that a refusal is about, if it names one. */
    @Nullable
    public String field() {
        return field;
    }

    public Kind kind() {
        return kind;
    }

    public CommandException forUser() {
        String message = String.valueOf(getMessage());
        return kind == Kind.REFUSED ? CommandException.badInput(message) : CommandException.failed(message);
    }
}
