package dev.weft.contracts.schema;

import org.jspecify.annotations.Nullable;

/** A request's body is refused. The API answers it with status 400, and the client with the line of the user's file. */
public final class InvalidRequestException extends RuntimeException {
    public static final String UNKNOWN_FIELD = "unknown_field";

    private static final long serialVersionUID = 1;

    private final String code;
    private final @Nullable String field;

    InvalidRequestException(String code, String detail, @Nullable String field) {
        super(detail);
        this.code = code;
        this.field = field;
    }

    public String code() {
        return code;
    }

    /** The path of the field at fault, such as {@code mounts[0].source}; null if the whole body is. */
    public @Nullable String field() {
        return field;
    }
}
