package dev.weft.client.sharing;

import java.io.PrintWriter;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Prints the warning that the reply to a PUT may carry. */
public final class Warnings {
    private Warnings() {}

    public static @Nullable String of(JsonNode reply) {
        return reply.path("warning").stringValue(null);
    }

    public static void print(JsonNode reply, PrintWriter out) {
        print(of(reply), out);
    }

    public static void print(@Nullable String warning, PrintWriter out) {
        if (warning != null) {
            out.println("Warning: " + warning);
        }
    }
}
