package dev.weft.executor.container;

import dev.weft.contracts.bus.HostReport.Blame;
import dev.weft.contracts.bus.HostReport.End;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.executor.container.engine.EngineException;
import java.time.Instant;
import java.util.regex.Pattern;

/**
 * Why a container did not start, and whose fault that is. Engines give the cause only as text, so patterns classify it.
 */
final class LaunchFailure extends Exception {
    private static final long serialVersionUID = 1;

    private static final Pattern HOST_ERROR = Pattern.compile(
            "no space left|disk quota exceeded|read-only file system|input/output error|too many open files"
                    + "|cannot allocate memory|structure needs cleaning");

    private static final Pattern UNUSABLE_IMAGE = Pattern.compile("(?i)no command (or entrypoint )?(specified|provided)"
            + "|unable to find (user|group)|no matching entries in (passwd|group)|argument list too long"
            + "|duplicate mount|not a directory|chdir");

    /** The error of NVIDIA's hook when the image needs a newer driver than this host has. */
    private static final String UNMET_REQUIREMENT = "unsatisfied condition";

    private final Blame blame;

    LaunchFailure(Blame blame, String detail) {
        super(detail);
        this.blame = blame;
    }

    /**
     * An unreachable registry counts as the job's fault, so that a mistyped image name cannot take a host out of use.
     */
    static LaunchFailure ofPull(Object image, EngineException cause) {
        boolean hosts =
                cause.isUnanswered() || HOST_ERROR.matcher(cause.reason()).find();
        return new LaunchFailure(hosts ? Blame.HOST : Blame.JOB, "cannot pull " + image + ": " + cause.reason());
    }

    static LaunchFailure ofStart(EngineException cause) {
        Blame blame = Blame.HOST;
        if (!cause.isUnanswered() && !HOST_ERROR.matcher(cause.reason()).find()) {
            if (UNUSABLE_IMAGE.matcher(cause.reason()).find()) {
                blame = Blame.JOB_FOR_GOOD;
            } else if (cause.reason().contains(UNMET_REQUIREMENT)) {
                blame = Blame.JOB;
            }
        }
        return new LaunchFailure(blame, "cannot start the container: " + cause.reason());
    }

    End end() {
        return new End(Instant.now(), Outcome.LAUNCH_FAILED, null, getMessage(), blame);
    }
}
