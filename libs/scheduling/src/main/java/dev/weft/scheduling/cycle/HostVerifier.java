package dev.weft.scheduling.cycle;

import dev.weft.scheduling.pool.Block;
import dev.weft.scheduling.pool.Host;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.Needs;
import dev.weft.scheduling.pool.PreemptionClass;
import dev.weft.scheduling.pool.Resources;
import dev.weft.scheduling.pool.Run;
import java.util.List;

/** The part of the {@link DecisionVerifier} that checks a start against the other runs on its host. */
final class HostVerifier {
    private static final long SMALL_JOB_BYTES = 2L << 30;

    private HostVerifier() {}

    /** A fraction shares a GPU only with fractions of its user and queue, and together they take no more than the GPU. */
    static void checkSharing(Job job, List<Job> beside) {
        double taken = job.needs().gpuFraction();
        for (Job other : beside) {
            taken += other.needs().gpuFraction();
            DecisionVerifier.require(
                    other.queue().equals(job.queue()) && userOf(other).equals(userOf(job)),
                    job,
                    "shares a GPU with " + other.id() + " of another user or queue");
        }
        DecisionVerifier.require(beside.isEmpty() || taken <= 1 + 1e-9 * (beside.size() + 2), job, "overfills its GPU");
    }

    private static String userOf(Job job) {
        String serviceOwner = job.needs().serviceOwner();
        if (job.preemptionClass() != PreemptionClass.REPLICA) {
            return "user " + job.owner().user();
        }
        return serviceOwner == null ? "service " + job.owner().user() : "user " + serviceOwner;
    }

    /** What the job names must be there, and a CPU job must also leave each free GPU half of its share. */
    static void checkCoresAndMemory(Job job, Host host, List<Run> others) {
        Resources named = job.needs().resources();
        boolean cpuJob = job.gpus().max() == 0;
        double cores = named.cores();
        double memory = (double) named.memory();
        boolean otherCpuJobs = false;
        long busy = 0;
        for (Run other : others) {
            Needs theirs = other.job().needs();
            cores += theirs.resources().cores();
            memory += (double) theirs.resources().memory();
            otherCpuJobs |= other.width() == 0;
            for (Block.Part part : other.block().parts()) {
                busy |= part.host() == host.id() ? part.gpus() : 0;
            }
            DecisionVerifier.require(
                    !((cpuJob || other.width() == 0)
                            && (theirs.exclusive() || job.needs().exclusive())),
                    job,
                    "shares " + host.name() + " with " + other.job().id() + ", and one of them is exclusive");
        }
        if (cpuJob && !otherCpuJobs && named.cores() <= 1 && named.memory() <= SMALL_JOB_BYTES) {
            return;
        }
        double open = cpuJob && host.gpus() > 0 ? 1 - 0.5 * (host.gpus() - Long.bitCount(busy)) / host.gpus() : 1;
        DecisionVerifier.require(
                named.cores() == 0 || cores <= open * host.resources().cores() + 1e-6,
                job,
                "overloads the cores of " + host.name());
        DecisionVerifier.require(
                named.memory() == 0
                        || memory <= open * (double) host.resources().memory() + 2,
                job,
                "overloads the memory of " + host.name());
    }
}
