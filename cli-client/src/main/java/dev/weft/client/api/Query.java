package dev.weft.client.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLEncoder;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The encoded query of a URL, with its question mark. */
public record Query(String text) {
    public static final Query NONE = new Query("");

    /** Leaves out a parameter whose value is null. */
    public Query with(String name, @Nullable Object value) {
        return value == null
                ? this
                : new Query(
                        text + (text.isEmpty() ? "?" : "&") + name + "=" + URLEncoder.encode(value.toString(), UTF_8));
    }

    public Query withEach(String name, List<String> values) {
        Query query = this;
        for (String value : values) {
            query = query.with(name, value);
        }
        return query;
    }

    @Override
    public String toString() {
        return text;
    }
}
