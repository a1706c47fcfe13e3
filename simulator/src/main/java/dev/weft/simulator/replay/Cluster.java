package dev.weft.simulator.replay;

import dev.weft.contracts.input.BadInputException;
import dev.weft.scheduling.model.GpuRange;
import dev.weft.scheduling.pool.HostSizes;
import dev.weft.simulator.trace.TraceJob;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/**
 * The cluster that a trace is replayed on.
 *
 * @param spotPercent about this share of the jobs are spot jobs that save when asked
 * @param service the inference service that shares it, if any
 * @param deadlines which jobs have a deadline
 */
public record Cluster(
        int hosts,
        int gpusPerHost,
        int spotPercent,
        @Nullable Demand service,
        ReplayDeadlines deadlines) {
    /** A stop costs this long to save, and the next start as long to restore, with the GPUs held. */
    static final long SAVE_SECONDS = 60;

    public Cluster(int hosts, int gpusPerHost, int spotPercent) {
        this(hosts, gpusPerHost, spotPercent, null);
    }

    public Cluster(int hosts, int gpusPerHost, int spotPercent, @Nullable Demand service) {
        this(hosts, gpusPerHost, spotPercent, service, ReplayDeadlines.NONE);
    }

    public int gpus() {
        return hosts * gpusPerHost;
    }

    /** Beyond one host, a job takes whole hosts. */
    public int width(TraceJob job) {
        return job.gpus() <= gpusPerHost ? job.gpus() : (job.gpus() + gpusPerHost - 1) / gpusPerHost * gpusPerHost;
    }

    /**
     * The counts that the job may be given here: the powers of two in its range that fit within a host or fill whole
     * hosts, and leave room for the service's peak. If there are none, exactly its {@link #width}.
     */
    public GpuRange range(TraceJob job) {
        int[] widths = IntStream.of(job.range().widths())
                .filter(count -> (count <= gpusPerHost || count % gpusPerHost == 0) && count <= gpus() - peak())
                .toArray();
        return widths.length == 0 || job.gpuFraction() < 1
                ? GpuRange.exactly(width(job))
                : new GpuRange(widths[0], widths[widths.length - 1]);
    }

    /** The seconds that the job's work takes on {@code count} GPUs. On its {@link #width}, that is its duration. */
    public long duration(TraceJob job, int count) {
        return scaled(job.duration(), job, count);
    }

    /** The job's limit, stretched if its {@link #range} lets it run on fewer GPUs, so that it holds on any of them. */
    public @Nullable Duration timeLimit(TraceJob job) {
        Duration limit = job.timeLimit();
        return limit == null
                ? null
                : Duration.ofSeconds(scaled(
                        limit.toSeconds(), job, Math.min(width(job), range(job).min())));
    }

    private long scaled(long seconds, TraceJob job, int count) {
        return (seconds * width(job) + count - 1) / count;
    }

    private int peak() {
        return service == null ? 0 : service.peak();
    }

    /** Chosen by a hash of the job's id, so that the same jobs are spot in every replay. */
    boolean isSpot(TraceJob job) {
        return crc(job.id()) % 100 < spotPercent;
    }

    static long crc(String text) {
        var crc = new CRC32();
        crc.update(text.getBytes(StandardCharsets.UTF_8));
        return crc.getValue();
    }

    /** The jobs that are replayed: with a service, those submitted before it ends. Each must fit beside its peak. */
    List<TraceJob> admit(List<TraceJob> trace) {
        List<TraceJob> jobs = trace.stream()
                .filter(job -> service == null || job.submit() < service.end())
                .toList();
        if (jobs.isEmpty()) {
            throw new BadInputException("no job is submitted before the service's traffic ends");
        }
        int peak = peak();
        for (TraceJob job : jobs) {
            if (width(job) > gpus() - peak) {
                throw new BadInputException("job %s needs %d GPUs, and %dx%d has %d%s"
                        .formatted(
                                job.id(),
                                job.gpus(),
                                hosts,
                                gpusPerHost,
                                Math.max(0, gpus() - peak),
                                service == null ? "" : " beside the service's peak of " + peak));
            }
            if (service != null && job.id().equals(ReplayedService.NAME)) {
                throw new BadInputException("a job has the id 'service', which the schedule keeps for the service");
            }
        }
        return jobs;
    }

    HostSizes sizes() {
        return new HostSizes(IntStream.range(0, hosts).map(host -> gpusPerHost).toArray());
    }
}
