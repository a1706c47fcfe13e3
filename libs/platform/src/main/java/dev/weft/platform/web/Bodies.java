package dev.weft.platform.web;

import dev.weft.contracts.input.BadInputException;
import dev.weft.contracts.input.InputJson;
import dev.weft.contracts.schema.RequestReader;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.springframework.http.HttpStatus;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Reads a request's body, up to a limit. */
public final class Bodies {
    /** The limit of a body, unless its route has one of its own. */
    public static final int MAX_KIB = RequestReader.MAX_BODY_KIB;

    private static final String ATTRIBUTE = Bodies.class.getName();

    private Bodies() {}

    /** What {@link #read} gave for this request, if it was called. */
    public static Optional<byte[]> alreadyRead(HttpServletRequest request) {
        return Optional.ofNullable((byte[]) request.getAttribute(ATTRIBUTE));
    }

    public static byte[] read(HttpServletRequest request, int maxKib) throws IOException {
        if (request.getContentLengthLong() > maxKib * 1024L) {
            throw tooLarge(maxKib);
        }
        // A chunked body declares no length, so the read has its own bound.
        byte[] body = request.getInputStream().readNBytes(maxKib * 1024 + 1);
        if (body.length > maxKib * 1024) {
            throw tooLarge(maxKib);
        }
        request.setAttribute(ATTRIBUTE, body);
        return body;
    }

    /** Call this before asking for a parameter: {@code curl -d} labels JSON as a form, which Tomcat would then consume. */
    public static JsonNode json(HttpServletRequest request, Class<? extends Record> type) throws IOException {
        return RequestReader.parse(read(request, MAX_KIB), type);
    }

    public static <T extends Record> T record(HttpServletRequest request, Class<T> type) throws IOException {
        return RequestReader.read(json(request, type), type);
    }

    private static ApiException tooLarge(int maxKib) {
        return new ApiException(
                HttpStatus.CONTENT_TOO_LARGE, "body_too_large", "the body is larger than " + maxKib + " KiB");
    }

    public static void allowOnly(ObjectNode body, String... known) {
        for (String name : body.propertyNames()) {
            if (!List.of(known).contains(name)) {
                throw new ApiException(
                        HttpStatus.BAD_REQUEST,
                        "unknown_field",
                        "unknown field " + name + "; this route takes " + String.join(", ", known),
                        name);
            }
        }
    }

    /** For a body that may hold a secret: unlike the parser's own complaints, this one quotes none of it. */
    public static ObjectNode object(HttpServletRequest request, int maxKib) throws IOException {
        var malformed = new ApiException(HttpStatus.BAD_REQUEST, "malformed_json", "the body must be one JSON object");
        try {
            if (InputJson.parse(read(request, maxKib)) instanceof ObjectNode object) {
                return object;
            }
            throw malformed;
        } catch (BadInputException notJson) {
            throw malformed;
        }
    }
}
