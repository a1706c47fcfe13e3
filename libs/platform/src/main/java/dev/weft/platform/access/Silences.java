package dev.weft.platform.access;

import com.github.mizosoft.methanol.MoreBodyHandlers;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandler;

/**
 * Adds a read timeout to the JDK's HTTP client. Its own timeout ends at the reply's headers, so it waits for ever on a
 * peer that dies after sending them.
 */
public final class Silences {
    private Silences() {}

    /** Fails a body that stays silent for as long as the request's timeout, if it has one. */
    public static <T> BodyHandler<T> limited(HttpRequest request, BodyHandler<T> body) {
        return request.timeout()
                .map(timeout -> MoreBodyHandlers.withReadTimeout(body, timeout))
                .orElse(body);
    }
}
