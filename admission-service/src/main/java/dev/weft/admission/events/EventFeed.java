package dev.weft.admission.events;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weft.contracts.api.LogProtocol;
import dev.weft.contracts.jobs.JobEvent;
import dev.weft.contracts.json.Json;
import dev.weft.platform.web.ApiException;
import dev.weft.platform.web.Caller;
import dev.weft.platform.web.FairLimit;
import dev.weft.platform.web.HangUpDetector;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Component;
import org.springframework.util.ConcurrentLruCache;

/** Sends the log as server-sent events. Each stream reads on from its own position, so a slow one holds up no other. */
@Component
public class EventFeed {
    /** Each keeps one of the server's threads. */
    private static final int MAX_STREAMS = 400;

    /** A stream then ends and its client resumes, so that a client that has vanished keeps no position. */
    private static final Duration LONGEST_STREAM = Duration.ofMinutes(10);

    private static final Duration HEARTBEAT = Duration.ofSeconds(10);
    private static final Duration WATCH_INTERVAL = Duration.ofSeconds(1);
    private static final int SHARED_PAGES = 8;

    private final EventLog log;
    private final FairLimit streams = new FairLimit(MAX_STREAMS);

    /** Streams that have caught up all want the same page next, and share one query for it. */
    private final ConcurrentLruCache<Long, List<JobEvent>> pages;

    private long latest;

    EventFeed(EventLog log) {
        this.log = log;
        pages = new ConcurrentLruCache<>(SHARED_PAGES, log::after);
    }

    /** Says that the events up to this one are committed. */
    public synchronized void reached(long id) {
        if (id > latest) {
            latest = id;
            notifyAll();
        }
    }

    /** Streams the wanted events that follow {@code after}, or else those from now on. */
    public void send(
            @Nullable Long after, Predicate<JobEvent> wanted, HttpServletRequest request, HttpServletResponse response)
            throws IOException, InterruptedException {
        long from = startingPoint(after);
        FairLimit.Slot slot = streams.take(Caller.of(request), LogProtocol.TOO_MANY_FOLLOWERS, "streams of events");
        try (slot;
                var watch = new HangUpDetector(request)) {
            response.setContentType("text/event-stream;charset=UTF-8");
            response.setHeader(HttpHeaders.CACHE_CONTROL, "no-store");
            stream(from, wanted, watch, response.getOutputStream());
        }
    }

    private long startingPoint(@Nullable Long after) {
        EventLog.Range kept = log.range();
        if (after != null && (after < kept.forgotten() || after > kept.latest())) {
            throw new ApiException(
                    HttpStatus.GONE,
                    "events_expired",
                    "a stream can resume after an id from %d to %d, and not after %d; start a new one, and then read the jobs"
                            .formatted(kept.forgotten(), kept.latest(), after));
        }
        return after == null ? kept.latest() : after;
    }

    private void stream(long from, Predicate<JobEvent> wanted, HangUpDetector watch, OutputStream out)
            throws IOException, InterruptedException {
        long position = from;
        Instant end = Instant.now().plus(LONGEST_STREAM);
        Instant nextBeat = Instant.MIN;
        do {
            if (Instant.now().isAfter(nextBeat)) {
                // An id without data is not an event, but it moves the client's position past the events that its
                // filter left out.
                write("id: " + position, out);
                out.flush();
                nextBeat = Instant.now().plus(HEARTBEAT);
            }
            if (awaitEventsAfter(position)) {
                List<JobEvent> events = page(position);
                if (events.isEmpty() || events.get(0).id() != position + 1) {
                    // It has fallen behind what is kept, and is told so when it resumes.
                    return;
                }
                for (JobEvent event : events.stream().filter(wanted).toList()) {
                    String name = event.changesState() ? "job" : "warning";
                    write("id: " + event.id() + "\nevent: " + name + "\ndata: " + Json.write(event), out);
                }
                out.flush();
                position += events.size();
            }
        } while (Instant.now().isBefore(end) && !watch.callerHasLeft());
    }

    private synchronized boolean awaitEventsAfter(long position) throws InterruptedException {
        long deadline = System.nanoTime() + WATCH_INTERVAL.toNanos();
        for (long left = WATCH_INTERVAL.toNanos();
                latest <= position && left > 0;
                left = deadline - System.nanoTime()) {
            TimeUnit.NANOSECONDS.timedWait(this, left);
        }
        return latest > position;
    }

    /** One at a time, so that the streams together take one of the database's connections. */
    private List<JobEvent> page(long after) {
        synchronized (pages) {
            return pages.get(after);
        }
    }

    private static void write(String fields, OutputStream out) throws IOException {
        out.write((fields + "\n\n").getBytes(UTF_8));
    }
}
