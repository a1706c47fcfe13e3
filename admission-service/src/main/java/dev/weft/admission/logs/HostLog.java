package dev.weft.admission.logs;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weft.admission.fleet.Fleet;
import dev.weft.contracts.api.LogProtocol;
import dev.weft.contracts.api.Names;
import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.jobs.Attempt;
import dev.weft.platform.web.ApiException;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.util.Arrays;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.http.client.ClientHttpResponse;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestClientException;
import org.springframework.web.util.UriComponentsBuilder;

/** One host's log of one attempt, read on from where the last read stopped. */
final class HostLog {

    private static final int PIECE_BYTES = 16 * 1024;

    /** Larger than a page of a host's log, so that the host can finish its reply without waiting for a slow reader. */
    private static final int READ_AHEAD_BYTES = 512 * 1024;

    private final RestClient http;
    private final Fleet fleet;
    private final AttemptId attempt;
    private final boolean hasRun;
    private final String host;
    private final @Nullable PrefixedLines lines;
    private long offset;

    /** @param prefix what each line starts with in brackets, for when several logs share an output */
    HostLog(RestClient http, Fleet fleet, String jobId, Attempt attempt, String host, @Nullable String prefix) {
        this.http = http;
        this.fleet = fleet;
        this.attempt = new AttemptId(jobId, attempt.number());
        this.hasRun = attempt.startedAt() != null && attempt.endedAt() != null;
        this.host = host;
        this.lines = prefix == null ? null : new PrefixedLines(prefix);
    }

    /** Goes on from an earlier request's {@link #position}. */
    void skipTo(long position) {
        offset = position;
    }

    /** Where in the host's file the first byte is that has not been sent. */
    long position() {
        return Math.max(0, offset - (lines == null ? 0 : lines.heldBytes()));
    }

    /** Copies what is new. Throws an {@link ApiException} if the host does not answer. */
    void copyTo(LogReply out) throws IOException {
        // Only up to its present length, since a job may write faster than its log is read.
        long length = copyPage(out);
        while (offset < length) {
            length = Math.min(length, copyPage(out));
        }
    }

    /** Writes the latest state of a progress bar, for a follower who would otherwise see it only with the next. */
    void showProgress(LogReply out) throws IOException {
        if (lines != null) {
            out.send(lines.takeRedrawn());
        }
    }

    /** Writes a last line that has no newline of its own. */
    void finish(LogReply out) throws IOException {
        if (lines != null) {
            out.send(lines.takeRest());
        }
    }

    /** Returns the length of the whole log, or 0 if this page was all that the host has. */
    private long copyPage(LogReply out) throws IOException {
        ClientHttpResponse reply = fetch();
        try (InputStream in = reply.getBody()) {
            if (reply.getStatusCode().isSameCodeAs(HttpStatus.NOT_FOUND)) {
                // Otherwise the host has not launched the attempt yet.
                if (hasRun && offset == 0) {
                    send(
                            ("[weft: host " + host + " has no record of this attempt, and no log of it]\n")
                                    .getBytes(UTF_8),
                            OptionalLong.empty(),
                            out);
                }
                return 0;
            }
            if (!reply.getStatusCode().isSameCodeAs(HttpStatus.OK)) {
                throw unavailable();
            }
            long before = offset;
            byte[] bytes = read(in);
            // A joined host that has not been upgraded knows no pages.
            for (; bytes.length == READ_AHEAD_BYTES; bytes = read(in)) {
                send(bytes, OptionalLong.empty(), out);
            }
            OptionalLong next = number(reply, Names.NEXT_OFFSET_HEADER);
            send(bytes, next, out);
            offset = next.orElse(offset);
            return offset > before ? number(reply, LogProtocol.LENGTH_HEADER).orElse(0) : 0;
        }
    }

    /** @param next the offset after the bytes by the host's count, which differs where it has dropped a part of the log */
    private void send(byte[] bytes, OptionalLong next, LogReply out) throws IOException {
        // Where a part was dropped, only the offset after the last byte is known.
        int piece = next.orElse(offset + bytes.length) == offset + bytes.length ? PIECE_BYTES : bytes.length;
        for (int from = 0; from < bytes.length; from += piece) {
            int to = Math.min(bytes.length, from + piece);
            offset = to == bytes.length && next.isPresent() ? next.getAsLong() : offset + to - from;
            out.send(prefixed(Arrays.copyOfRange(bytes, from, to)));
        }
    }

    private static OptionalLong number(ClientHttpResponse reply, String header) {
        return reply.getHeaders().getOrEmpty(header).stream()
                .mapToLong(Long::parseLong)
                .findFirst();
    }

    private ClientHttpResponse fetch() {
        URI uri = UriComponentsBuilder.fromUriString(fleet.url(host).orElseThrow(this::unavailable))
                .path("/internal/logs/{host}/{job}/{attempt}")
                .queryParam("offset", offset)
                .queryParam("page", true)
                .build(host, attempt.jobId(), attempt.number());
        try {
            return http.get().uri(uri).exchangeForRequiredValue((sent, reply) -> reply, false);
        } catch (RestClientException down) {
            throw unavailable();
        }
    }

    private byte[] read(InputStream in) {
        try {
            return in.readNBytes(READ_AHEAD_BYTES);
        } catch (IOException down) {
            throw unavailable();
        }
    }

    private byte[] prefixed(byte[] bytes) {
        return lines == null ? bytes : lines.add(bytes);
    }

    private ApiException unavailable() {
        return ApiException.unavailable("host " + host + " keeps this log, and does not answer");
    }
}
