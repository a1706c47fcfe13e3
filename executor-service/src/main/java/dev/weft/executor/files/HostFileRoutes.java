package dev.weft.executor.files;

import dev.weft.contracts.bus.AssignmentSet.Assignment;
import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.files.FileListing;
import dev.weft.contracts.files.JobFile;
import dev.weft.contracts.jobs.LaunchSpec;
import dev.weft.contracts.jobs.RunAs;
import dev.weft.executor.disk.CurrentAccount;
import dev.weft.executor.disk.ExecutorFolders;
import dev.weft.executor.disk.JournalFile;
import dev.weft.executor.hosts.ManagedHosts;
import dev.weft.executor.process.JobIdentity;
import dev.weft.executor.process.Supervisor;
import dev.weft.executor.work.Journal;
import dev.weft.platform.web.ApiException;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** Serves an attempt's working folder. Only admission calls this, after it has authorised the user. */
@RestController
@RequestMapping("/internal/files/{host}/{jobId}/{attempt}")
class HostFileRoutes {

    /** Where a container sees its scratch folder. */
    private static final String IN_CONTAINER = "/weft/scratch";

    private final ExecutorFolders data;
    private final ManagedHosts hosts;
    private final Supervisor supervisor;

    HostFileRoutes(ExecutorFolders data, ManagedHosts hosts, Supervisor supervisor) {
        this.data = data;
        this.hosts = hosts;
        this.supervisor = supervisor;
    }

    @GetMapping
    FileListing list(
            @PathVariable String host,
            @PathVariable String jobId,
            @PathVariable int attempt,
            @RequestParam(defaultValue = "") String path,
            @RequestParam(defaultValue = "") String cursor)
            throws IOException {
        Assignment work = assignment(host, new AttemptId(jobId, attempt));
        FolderReader.Listing listing = reader(host, work).list(onHost(path, work), cursor);
        List<JobFile> page = listing.entries();
        return new FileListing(
                attempt,
                host,
                listing.file(),
                page,
                listing.hasMore() ? page.get(page.size() - 1).name() : null);
    }

    @GetMapping("/content")
    void read(
            @PathVariable String host,
            @PathVariable String jobId,
            @PathVariable int attempt,
            @RequestParam(defaultValue = "") String path,
            @RequestParam long offset,
            HttpServletResponse response)
            throws IOException {
        Assignment work = assignment(host, new AttemptId(jobId, attempt));
        byte[] piece = reader(host, work).read(onHost(path, work), offset);
        response.setContentType(MediaType.APPLICATION_OCTET_STREAM_VALUE);
        response.setContentLength(piece.length);
        response.getOutputStream().write(piece);
    }

    /** An entry is archived before it leaves the journal, so in this order it cannot be missed. */
    private Assignment assignment(String host, AttemptId id) {
        return hosts.named(host)
                .map(known -> new JournalFile(data, host))
                .flatMap(journal -> journal.read().entries().stream()
                        .filter(entry -> entry.id().equals(id))
                        .findFirst()
                        .or(() -> journal.archived(id)))
                .map(entry -> readable(host, entry, CurrentAccount.uid()))
                .orElseThrow(() -> deleted(host, id));
    }

    /** A launch that this host refused must not get its files read with rights that the job was denied. */
    static Assignment readable(String host, Journal.Entry entry, long executorUid) {
        Assignment work = entry.assignment();
        String attempt = "attempt " + work.id().number() + " of " + work.id().jobId();
        if (entry.startedAt() == null) {
            throw FolderReader.refusal(attempt, "has not started on host " + host + ", so it has no files there");
        }
        RunAs user = work.runAs();
        // Of a container, only the scratch folder is read, whichever user reads it.
        if (work.spec().launch().image() == null && user != null && executorUid != 0 && user.uid() != executorUid) {
            throw FolderReader.refusal(
                    attempt,
                    "cannot be read as uid " + user.uid() + ", since the executor of host " + host + " is not root");
        }
        return work;
    }

    private FolderReader reader(String host, Assignment work) throws IOException {
        LaunchSpec launch = work.spec().launch();
        String workdir = launch.workdir();
        if (launch.bundle() != null || launch.image() != null || workdir == null) {
            Path scratch = real(data.scratch(host, work.id()).toString()).orElseThrow(() -> deleted(host, work.id()));
            return new FolderReader(scratch, true, FolderReader.userOf(work), path -> false);
        }
        // Outside its sandbox, such a job's user could read the executor's files or those of other users' jobs.
        if (JobIdentity.needsSandbox(work)) {
            throw FolderReader.refusal(
                    workdir,
                    "is a folder of host " + host + ", which Weft reads only for an admin or a token with its own"
                            + " uid: take the files from there, or run the job with --upload");
        }
        return new FolderReader(
                real(workdir).orElseThrow(() -> FolderReader.refusal(workdir, "is gone from host " + host)),
                false,
                FolderReader.userOf(work),
                path -> path.startsWith("/proc") || supervisor.hides(path));
    }

    /** A container is removed at its end, and only its scratch folder is on the host. */
    private static String onHost(String path, Assignment work) {
        try {
            var unused = Path.of(path);
        } catch (InvalidPathException notInThisLocale) {
            throw FolderReader.refusal(path, "cannot be named in the host's locale");
        }
        LaunchSpec launch = work.spec().launch();
        if (launch.image() == null) {
            return path;
        }
        String start = launch.bundle() != null ? IN_CONTAINER : String.valueOf(launch.workdir());
        String whole = path.startsWith("/") ? path : start + "/" + path;
        if (!(whole + "/").startsWith(IN_CONTAINER + "/")) {
            throw FolderReader.refusal(
                    path,
                    "is not in " + IN_CONTAINER + ", and no other folder of a container can be copied:"
                            + " run the job with --upload, or write there");
        }
        return whole.substring(IN_CONTAINER.length()).replaceFirst("^/+", "");
    }

    private static Optional<Path> real(String folder) throws IOException {
        Path path = Path.of(folder);
        return Files.isDirectory(path) ? Optional.of(path.toRealPath()) : Optional.empty();
    }

    private static ApiException deleted(String host, AttemptId id) {
        return new ApiException(
                HttpStatus.NOT_FOUND,
                "no_such_file",
                "host " + host + " no longer has the files of attempt " + id.number() + " of " + id.jobId());
    }
}
