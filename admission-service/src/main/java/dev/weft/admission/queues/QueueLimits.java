package dev.weft.admission.queues;

import dev.weft.admission.fleet.Feasibility;
import dev.weft.admission.fleet.HostSize;
import dev.weft.admission.fleet.ResourceFeasibility;
import dev.weft.contracts.jobs.Isolation;
import dev.weft.contracts.jobs.JobSpec;
import dev.weft.contracts.json.Durations;
import dev.weft.contracts.sharing.QueueSpec;
import dev.weft.platform.web.ApiException;
import dev.weft.scheduling.model.GpuRange;
import dev.weft.scheduling.pool.HostSizes;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;

/** Holds a job to its queue's limits. Each refusal names the request and the limit. */
public final class QueueLimits {
    private QueueLimits() {}

    /** The job with the queue's defaults filled in. {@code hosts} are those of the queue's pool. */
    public static JobSpec apply(JobSpec spec, boolean namesPriority, QueueSpec queue, List<HostSize> hosts) {
        int priority = namesPriority
                ? spec.policy().priority()
                : Math.min(spec.policy().priority(), queue.maxPriority());
        checkPriority(priority, spec.queue(), queue);
        Duration longest = queue.maxTimeLimit();
        Duration timeLimit = spec.policy().timeLimit() != null
                ? spec.policy().timeLimit()
                : queue.defaultTimeLimit() != null ? queue.defaultTimeLimit() : longest;
        checkTimeLimit(timeLimit, spec.queue(), queue);
        List<Integer> hostSizes = hosts.stream().map(HostSize::gpus).toList();
        Feasibility.check(spec.resources().gpus(), queue.pool(), hostSizes);
        ResourceFeasibility.check(spec.resources(), queue.pool(), hosts);
        checkCap(spec, queue.maxGpus(), "", hostSizes);
        checkCap(spec, queue.maxGpusPerUser(), " for each user", hostSizes);
        Duration idleTimeout =
                spec.policy().idleTimeout() != null || spec.resources().isCpuJob()
                        ? spec.policy().idleTimeout()
                        : queue.idleTimeout();
        return spec.with(spec.policy().with(priority, timeLimit).withIdleTimeout(idleTimeout));
    }

    /** {@code timeLimit} is null for none. */
    public static void checkTimeLimit(@Nullable Duration timeLimit, String name, QueueSpec queue) {
        Duration longest = queue.maxTimeLimit();
        if (longest != null && (timeLimit == null || timeLimit.compareTo(longest) > 0)) {
            throw refusal(
                    "time_limit_too_long",
                    "timeLimit",
                    timeLimit == null ? "would be removed" : "is " + Durations.write(timeLimit),
                    name,
                    Durations.write(longest));
        }
    }

    public static void checkPriority(int priority, String name, QueueSpec queue) {
        if (priority > queue.maxPriority()) {
            throw refusal("priority_too_high", "priority", "is " + priority, name, queue.maxPriority());
        }
    }

    /** {@code scope} follows the cap's figure in a refusal. */
    private static void checkCap(JobSpec spec, @Nullable Integer cap, String scope, List<Integer> hostSizes) {
        if (cap == null) {
            return;
        }
        var hosts = new HostSizes(hostSizes.stream().mapToInt(Integer::intValue).toArray());
        int width = IntStream.of(new GpuRange(
                                spec.resources().gpus().min(),
                                spec.resources().gpus().max())
                        .widths())
                .filter(count -> hostSizes.isEmpty() || hosts.canHold(count))
                .findFirst()
                .orElseThrow();
        if (width > cap) {
            throw refusal("too_many_gpus", "gpus", "asks for at least " + width, spec.queue(), cap + scope);
        }
        int wholeHost = hostSizes.stream()
                .filter(size -> size >= width)
                .min(Integer::compare)
                .orElse(width);
        if (spec.resources().isolation() == Isolation.EXCLUSIVE && wholeHost > cap) {
            throw refusal(
                    "too_many_gpus",
                    "isolation",
                    "takes a whole host of " + wholeHost + " GPUs",
                    spec.queue(),
                    cap + scope);
        }
    }

    private static ApiException refusal(String code, String field, String request, String queue, Object limit) {
        return new ApiException(
                HttpStatus.UNPROCESSABLE_CONTENT,
                code,
                "%s %s, and the queue %s allows at most %s".formatted(field, request, queue, limit),
                field);
    }
}
