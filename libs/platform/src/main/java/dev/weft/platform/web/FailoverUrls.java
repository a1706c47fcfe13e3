package dev.weft.platform.web;

import java.net.URI;
import java.util.List;

/** The addresses of a service's instances. One is used until it fails, and then the next. */
public final class FailoverUrls {
    private final List<URI> urls;
    private int current;

    public FailoverUrls(List<URI> urls) {
        if (urls.isEmpty()) {
            throw new IllegalArgumentException("at least one URL is needed");
        }
        this.urls = List.copyOf(urls);
    }

    public synchronized URI current() {
        return urls.get(current);
    }

    /** Moves on to the next address. Several calls that fail on the same one move it only once. */
    public synchronized void failed(URI url) {
        if (url.equals(current())) {
            current = (current + 1) % urls.size();
        }
    }
}
