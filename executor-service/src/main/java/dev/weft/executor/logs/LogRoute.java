package dev.weft.executor.logs;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weft.contracts.api.LogProtocol;
import dev.weft.contracts.api.Names;
import dev.weft.contracts.bus.AttemptId;
import dev.weft.executor.disk.ExecutorFolders;
import dev.weft.executor.hosts.ManagedHosts;
import dev.weft.executor.process.AttemptFolder;
import dev.weft.platform.web.ApiException;
import jakarta.servlet.http.HttpServletResponse;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.util.function.LongConsumer;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** Serves an attempt's log from a byte offset, so that a caller can follow it by asking again. */
@RestController
class LogRoute {

    private final ExecutorFolders data;
    private final ManagedHosts hosts;

    LogRoute(ExecutorFolders data, ManagedHosts hosts) {
        this.data = data;
        this.hosts = hosts;
    }

    @GetMapping("/internal/logs/{host}/{jobId}/{attempt}")
    void read(
            @PathVariable String host,
            @PathVariable String jobId,
            @PathVariable int attempt,
            @RequestParam(defaultValue = "0") long offset,
            @RequestParam(defaultValue = "false") boolean page,
            HttpServletResponse response)
            throws IOException {
        if (offset < 0) {
            throw ApiException.invalid("offset", "must not be negative");
        }
        AttemptId id = new AttemptId(jobId, attempt);
        requireKnown(host, id);
        response.setContentType(MediaType.APPLICATION_OCTET_STREAM_VALUE);
        if (page && Files.exists(data.log(host, id))) {
            sendPage(host, id, offset, response);
            return;
        }
        copy(
                host,
                id,
                offset,
                next -> response.setHeader(Names.NEXT_OFFSET_HEADER, Long.toString(next)),
                response.getOutputStream());
    }

    void copy(String host, AttemptId id, long offset, LongConsumer nextOffset, OutputStream out) throws IOException {
        if (Files.exists(data.log(host, id))) {
            try (AttemptLog log = new AttemptLog(data.log(host, id))) {
                long end = Math.max(offset, log.end(mayGrow(host, id)));
                nextOffset.accept(end);
                log.copy(offset, end, out);
            }
        } else if (offset == 0 && wasDeleted(host, id)) {
            out.write(("[weft: host " + host + " has deleted this log]\n").getBytes(UTF_8));
        }
    }

    /**
     * Sends one page of limited size. Admission reads it whole, so a slow reader ties up no thread here or in a
     * gateway.
     */
    private void sendPage(String host, AttemptId id, long offset, HttpServletResponse response) throws IOException {
        var page = new ByteArrayOutputStream();
        try (AttemptLog log = new AttemptLog(data.log(host, id))) {
            long end = log.end(mayGrow(host, id));
            long next = offset < end ? log.copyPage(offset, end, page) : offset;
            response.setHeader(Names.NEXT_OFFSET_HEADER, Long.toString(next));
            response.setHeader(LogProtocol.LENGTH_HEADER, Long.toString(end));
        }
        page.writeTo(response.getOutputStream());
    }

    private void requireKnown(String host, AttemptId id) {
        boolean known = ExecutorFolders.isSafe(host)
                && ExecutorFolders.isSafe(id)
                && (Files.isDirectory(data.attempt(host, id))
                        || Files.exists(data.tombstone(host, id))
                        || hosts.named(host)
                                .filter(named -> named.hasAttempt(id))
                                .isPresent());
        if (!known) {
            throw new ApiException(
                    HttpStatus.NOT_FOUND,
                    "no_such_attempt",
                    "host " + host + " has no attempt " + id.number() + " of job " + id.jobId());
        }
    }

    private boolean wasDeleted(String host, AttemptId id) {
        return Files.exists(data.tombstone(host, id))
                || (!mayGrow(host, id)
                        && new AttemptFolder(data, host, id).startedAt().isPresent());
    }

    private boolean mayGrow(String host, AttemptId id) {
        return hosts.named(host).stream()
                .flatMap(known -> known.snapshot().attempts().stream())
                .anyMatch(work -> work.id().equals(id) && work.end() == null);
    }
}
