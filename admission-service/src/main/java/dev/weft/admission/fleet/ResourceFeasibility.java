package dev.weft.admission.fleet;

import dev.weft.contracts.jobs.ResourceSpec;
import dev.weft.contracts.json.ByteSizes;
import dev.weft.platform.web.ApiException;
import dev.weft.scheduling.draft.HostRoom;
import dev.weft.scheduling.model.GpuRange;
import dev.weft.scheduling.pool.Block;
import dev.weft.scheduling.pool.Host;
import dev.weft.scheduling.pool.HostSizes;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.JobId;
import dev.weft.scheduling.pool.JobOwner;
import dev.weft.scheduling.pool.Needs;
import dev.weft.scheduling.pool.Resources;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.function.LongFunction;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.springframework.http.HttpStatus;

/** Refuses a request for cores or memory that the scheduler could not meet even in an idle pool, and says what it could. */
public final class ResourceFeasibility {
    private final GpuRange gpus;
    private final List<HostSize> hosts;

    private ResourceFeasibility(GpuRange gpus, List<HostSize> hosts) {
        this.gpus = gpus;
        this.hosts = hosts;
    }

    /** The job's GPUs must have passed {@link Feasibility}. A pool with no hosts yet takes any request. */
    public static void check(ResourceSpec asked, String pool, List<HostSize> hosts) {
        int cores = asked.requestedCpus();
        long memory = asked.requestedMemoryBytes();
        var idle = new ResourceFeasibility(
                new GpuRange(asked.gpus().min(), asked.gpus().max()), hosts);
        if (hosts.isEmpty() || (cores == 0 && memory == 0) || idle.fits(new Resources(cores, memory))) {
            return;
        }
        String limit = "no host of pool " + pool + " can give this job more than ";
        String why = asked.isCpuJob() && hosts.stream().anyMatch(host -> host.gpus() > 0)
                ? "; on a host with GPUs, CPU jobs may have half"
                : "";
        if (!idle.fits(new Resources(cores, 0))) {
            long most = idle.most(left -> (long) left.cores(), count -> new Resources((double) count, 0));
            throw refusal("too_many_cpus", "cpus", "cpus is " + cores + ", and " + limit + most + why);
        }
        long most = idle.most(Resources::memory, bytes -> new Resources(cores, bytes));
        String given = asked.memory() != null ? asked.memory() : ByteSizes.format(memory) + " by default for its cores";
        throw refusal("too_much_memory", "memory", "memory is " + given + ", and " + limit + roundedDown(most) + why);
    }

    /** So that a job which asks for the figure in the message is accepted. */
    private static String roundedDown(long bytes) {
        return bytes >= 10L << 30 ? (bytes >> 30) + "G" : (bytes >> 20) + "M";
    }

    private boolean fits(Resources request) {
        Job job = job(request);
        Set<HostSize> largeEnough = hosts.stream()
                .distinct()
                .filter(size -> HostRoom.fitsBeside(job, host(size), List.of()))
                .collect(Collectors.toSet());
        int[] widths = gpus.widths();
        if (largeEnough.stream().anyMatch(size -> widths[0] <= size.gpus())) {
            return true;
        }
        var sizes = new HostSizes(hosts.stream()
                .filter(largeEnough::contains)
                .mapToInt(HostSize::gpus)
                .toArray());
        // The scheduler never splits a width that some host of the pool has the GPUs for.
        int largestHost = hosts.stream().mapToInt(HostSize::gpus).max().orElse(0);
        return !largeEnough.isEmpty()
                && IntStream.of(widths).anyMatch(width -> width > largestHost && sizes.canHold(width));
    }

    /** The largest amount of one resource with which the job fits. That is all that some host has for it. */
    private long most(ToLongFunction<Resources> amount, LongFunction<Resources> request) {
        return Stream.concat(
                        Stream.of(HostRoom.SMALL_JOB),
                        hosts.stream().distinct().map(size -> HostRoom.leftWhenIdle(job(Resources.NONE), host(size))))
                .mapToLong(amount)
                .filter(candidate -> fits(request.apply(candidate)))
                .max()
                .orElse(0);
    }

    /** Only its needs are looked at. */
    private Job job(Resources request) {
        return Job.replica(new JobId(""), new JobOwner("", ""), 1, Instant.EPOCH)
                .with(new Needs(gpus, 1, request, false, Set.of(), Set.of()));
    }

    private static Host host(HostSize size) {
        return new Host(0, "", size.gpus(), size.resources(), Block.firstGpus(size.gpus()), true, Set.of(), null);
    }

    private static ApiException refusal(String code, String field, String detail) {
        return new ApiException(HttpStatus.UNPROCESSABLE_CONTENT, code, detail, field);
    }
}
