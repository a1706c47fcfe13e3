package dev.weft.admission.logs;

import static java.util.Objects.requireNonNullElse;

import dev.weft.admission.jobs.StoredJobs;
import dev.weft.contracts.jobs.Attempt;
import dev.weft.contracts.jobs.JobView;
import dev.weft.platform.web.ApiException;
import java.io.IOException;
import java.util.List;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Reads a job's logs for one request, attempt after attempt. */
final class JobLogs implements LogSource {
    /** The attempt's number, and then each host's offset. */
    private static final Pattern POSITION = Pattern.compile("[1-9]\\d{0,8}(,\\d{1,18})*+");

    private final StoredJobs jobs;
    private final String jobId;
    private final @Nullable Integer only;
    private final @Nullable String host;
    private final Function<Attempt, List<HostLog>> open;

    /** The attempt that is being read, and 0 before the first. */
    private int number;

    private List<HostLog> logs = List.of();

    /** @param only the attempt, or null for the latest and, when following, those after it */
    JobLogs(
            StoredJobs jobs,
            String jobId,
            @Nullable Integer only,
            @Nullable String host,
            Function<Attempt, List<HostLog>> open) {
        this.jobs = jobs;
        this.jobId = jobId;
        this.only = only;
        this.host = host;
        this.open = open;
    }

    /** Goes on from an earlier request's {@link #position}. */
    void resumeAt(String position) {
        if (!POSITION.matcher(position).matches()) {
            throw LogSource.badPosition();
        }
        String[] parts = position.split(",", -1);
        number = Integer.parseInt(parts[0]);
        if (parts.length > 1) {
            List<Attempt> attempts = jobs.get(jobId).attempts();
            logs = number > attempts.size() ? List.of() : open.apply(attempts.get(number - 1));
            if (logs.size() != parts.length - 1) {
                throw LogSource.badPosition();
            }
            for (int i = 0; i < logs.size(); i++) {
                logs.get(i).skipTo(Long.parseLong(parts[i + 1]));
            }
        }
    }

    @Override
    public String position() {
        return number + logs.stream().map(log -> "," + log.position()).collect(Collectors.joining());
    }

    @Override
    public boolean copyTo(LogReply out, boolean follow) throws IOException {
        // The state is read before the logs, so that whatever an ended attempt wrote is in them.
        JobView job = jobs.get(jobId);
        if (number == 0) {
            number = first(job.attempts());
        }
        boolean live = follow && !job.state().hasEnded();
        for (Attempt attempt : job.attempts()) {
            if (attempt.number() >= number) {
                boolean runsOn = live && attempt.endedAt() == null;
                boolean goesOn = follow
                        && only == null
                        && (live || attempt.number() < job.attempts().size());
                copy(attempt, out, runsOn || goesOn);
                if (runsOn) {
                    for (HostLog log : logs) {
                        log.showProgress(out);
                    }
                    return true;
                }
                for (HostLog log : logs) {
                    log.finish(out);
                }
                if (!goesOn) {
                    return false;
                }
                number = attempt.number() + 1;
                logs = List.of();
            }
        }
        return live;
    }

    /**
     * While the attempt may still print, a host that is down is skipped and tried again. Otherwise its absence is an
     * error.
     */
    private void copy(Attempt attempt, LogReply out, boolean moreMayCome) throws IOException {
        if (logs.isEmpty()) {
            logs = open.apply(attempt);
        }
        for (HostLog log : logs) {
            try {
                log.copyTo(out);
            } catch (ApiException hostIsDown) {
                if (!moreMayCome) {
                    throw hostIsDown;
                }
            }
        }
    }

    private int first(List<Attempt> attempts) {
        int latest = Math.max(1, attempts.size());
        if (only != null && (only < 1 || only > latest)) {
            throw ApiException.invalid(
                    "attempt", "cannot be " + only + ": attempts count from 1, and the job has had " + attempts.size());
        }
        int first = requireNonNullElse(only, latest);
        if (host != null
                && !attempts.isEmpty()
                && !attempts.get(first - 1).hosts().contains(host)) {
            throw ApiException.invalid(
                    "host",
                    "must be one of "
                            + String.join(", ", attempts.get(first - 1).hosts()) + ", not \"" + host + "\"");
        }
        return first;
    }
}
