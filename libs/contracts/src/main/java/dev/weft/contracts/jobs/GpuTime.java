package dev.weft.contracts.jobs;

import java.time.Instant;

/**
 * Running totals over one host's GPUs of an attempt. They only grow, so totals that are missed or repeated do no harm.
 *
 * @param since when the totals began. A restarted executor begins new ones.
 * @param measuredSeconds the GPU-seconds for which the utilization was read
 * @param busySeconds those GPU-seconds, weighted by it
 */
public record GpuTime(Instant since, Instant until, double measuredSeconds, double busySeconds) {
    /** The database stores no later time. */
    private static final Instant LAST = Instant.parse("9999-01-01T00:00:00Z");

    /** These travel on in a job's status, so a host must not report what admission could not store. */
    public GpuTime {
        boolean timesFit = !since.isBefore(Instant.EPOCH) && !until.isBefore(since) && until.isBefore(LAST);
        if (!(timesFit && busySeconds >= 0 && busySeconds <= measuredSeconds && Double.isFinite(measuredSeconds))) {
            throw new IllegalArgumentException("the totals of GPU time are impossible");
        }
    }
}
