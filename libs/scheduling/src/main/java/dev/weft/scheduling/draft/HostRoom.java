package dev.weft.scheduling.draft;

import dev.weft.scheduling.pool.Block;
import dev.weft.scheduling.pool.Claim;
import dev.weft.scheduling.pool.Host;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.PreemptionClass;
import dev.weft.scheduling.pool.Resources;
import dev.weft.scheduling.pool.Run;
import dev.weft.scheduling.pool.WaitingLine;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The cores and memory that a host has left for a job. What a job names is reserved. A GPU job's default share is not,
 * so it never keeps a GPU job waiting, but CPU jobs leave half of it alone.
 */
public final class HostRoom {
    /** A CPU job of up to this size always fits on a host that runs no other. */
    public static final Resources SMALL_JOB = new Resources(1, 2L << 30);

    private static final double ROUNDING_CORES = 1e-9;

    private final Draft draft;
    private final BiPredicate<Claim, Job> binds;

    /** @param binds whether a claim on GPUs holds a GPU job back */
    public HostRoom(Draft draft, BiPredicate<Claim, Job> binds) {
        this.draft = draft;
        this.binds = binds;
    }

    /** False if any free GPU of a suitable host will do for the job. */
    public boolean matters(Job job) {
        return draft.hasCpuJobs() || !job.needs().resources().equals(Resources.NONE);
    }

    public boolean fits(Job job, Host host) {
        return fits(job, host, run -> false);
    }

    /** Whether the job would fit if the {@code gone} runs had left. */
    public boolean fits(Job job, Host host, Predicate<Run> gone) {
        List<Run> runs = draft.runsOn(host.id()).stream().filter(gone.negate()).toList();
        List<Job> promised = promised(job, host);
        List<Job> claimants = claimants(job, host);
        // Small jobs that follow one another must not keep a host from a senior job that needs all of it, nor take the
        // room that has been made for a CPU job.
        boolean exempt = isTheSmallJob(job, runs, promised)
                && claimants.stream()
                        .allMatch(other -> other.isCpuOnly()
                                ? !fitsBeside(other, host, runs)
                                : (!other.needs().exclusive()
                                        && host.resources()
                                                .covers(other.needs()
                                                        .resources()
                                                        .plus(job.needs().resources()))));
        return exempt
                || fitsBeside(
                        job,
                        host,
                        runs,
                        Stream.concat(promised.stream(), claimants.stream()).toList());
    }

    /** Whether the job fits beside these runs, whatever is promised or claimed. */
    public static boolean fitsBeside(Job job, Host host, List<Run> runs) {
        return isTheSmallJob(job, runs, List.of()) || fitsBeside(job, host, runs, List.of());
    }

    private static boolean fitsBeside(Job job, Host host, List<Run> runs, List<Job> coming) {
        return jobs(runs, coming).noneMatch(other -> excludeEachOther(job, other))
                && left(job, host, runs, coming).covers(job.needs().resources());
    }

    private static boolean isTheSmallJob(Job job, List<Run> runs, List<Job> promised) {
        return job.isCpuOnly()
                && SMALL_JOB.covers(job.needs().resources())
                && runs.stream().noneMatch(run -> run.job().isCpuOnly() || excludeEachOther(job, run.job()))
                && promised.stream().noneMatch(other -> other.needs().reservesResources());
    }

    /** Between two GPU jobs, the GPUs that an exclusive one holds see to this. */
    public static boolean excludeEachOther(Job one, Job other) {
        return (one.isCpuOnly() || other.isCpuOnly())
                && (one.needs().exclusive() || other.needs().exclusive());
    }

    /** What the job could take now, if nothing were claimed. */
    public Resources left(Job job, Host host) {
        return left(job, host, draft.runsOn(host.id()), promised(job, host));
    }

    /** What the job could take on the idle host. */
    public static Resources leftWhenIdle(Job job, Host host) {
        return left(job, host, List.of(), List.of());
    }

    private static Resources left(Job job, Host host, List<Run> runs, List<Job> coming) {
        Resources all = host.resources();
        Resources taken =
                jobs(runs, coming).map(other -> other.needs().resources()).reduce(Resources.NONE, Resources::plus);
        // A CPU job that is coming cannot use what the GPUs keep, so that much more must stay free for it.
        boolean forCpuJob = job.isCpuOnly() || coming.stream().anyMatch(Job::isCpuOnly);
        if (forCpuJob && host.gpus() > 0 && !all.equals(Resources.UNLIMITED)) {
            taken = taken.plus(new Resources(all.cores() * keptShare(host, runs, named -> named.cores() > 0), (long)
                    ((double) all.memory() * keptShare(host, runs, named -> named.memory() > 0))));
        }
        return new Resources(
                Math.max(0, all.cores() - taken.cores()) + ROUNDING_CORES, Math.max(0, all.memory() - taken.memory()));
    }

    /** Half the share of each GPU, except of those whose job has named its own amount. */
    private static double keptShare(Host host, List<Run> runs, Predicate<Resources> names) {
        int named = runs.stream()
                .filter(run ->
                        !run.job().isFraction() && names.test(run.job().needs().resources()))
                .flatMap(run -> run.block().parts().stream())
                .filter(part -> part.host() == host.id())
                .mapToInt(Block.Part::width)
                .sum();
        return (host.gpus() - named) / (2.0 * host.gpus());
    }

    private static Stream<Job> jobs(List<Run> runs, List<Job> coming) {
        return Stream.concat(runs.stream().map(Run::job), coming.stream());
    }

    private List<Job> promised(Job job, Host host) {
        return draft.promises().values().stream()
                .filter(promise ->
                        promise.block().isOn(host.id()) && !promise.job().equals(job.id()))
                .map(promise -> draft.job(promise.job()))
                .toList();
    }

    /** The waiting jobs for which the host's cores and memory are kept from this one. */
    public List<Job> claimants(Job job, Host host) {
        return Stream.concat(
                        draft.claims().values().stream(),
                        Stream.ofNullable(draft.coreClaims().get(host.id())))
                .filter(claim -> claim.block().isOn(host.id()) && keepsFrom(claim, job))
                .map(claim -> draft.job(claim.job()))
                .toList();
    }

    /**
     * A host has one claim of a CPU job at most, and any other claim yields to a senior job. So two claimants never
     * wait for each other.
     */
    private boolean keepsFrom(Claim claim, Job job) {
        WaitingLine.Place theirs = draft.pool().backlog().place(claim.job());
        if (theirs == null
                || claim.job().equals(job.id())
                || !theirs.job().needs().reservesResources()
                || draft.isDeferred(claim.job())) {
            return false;
        } else if (claim.keepsCores() && job.isCpuOnly()) {
            return band(job) <= theirs.band();
        }
        WaitingLine.Place mine = draft.place(job.id());
        return job.preemptionClass() != PreemptionClass.REPLICA
                && (mine == null || WaitingLine.BY_SENIORITY.compare(theirs, mine) < 0)
                && (claim.keepsCores() || job.isCpuOnly() || binds.test(claim, job));
    }

    /**
     * The spot CPU jobs that must stop for the job to fit, once the {@code gone} and the stopping runs have left. The
     * lowest priority goes first, and then the latest start. Empty if stopping them would not be enough.
     */
    public Optional<List<Run>> victims(Job job, Host host, Predicate<Run> gone) {
        List<Run> victims = draft.runsOn(host.id()).stream()
                .filter(run -> givesWayTo(run, job)
                        && !draft.isStopping(run)
                        && draft.pool().inventory().run(run.job().id()) != null)
                .sorted(Comparator.<Run>comparingInt(run -> -run.job().priority())
                        .thenComparing(Run::startedAt))
                .collect(Collectors.toCollection(ArrayList::new));
        Predicate<Run> leaves = run -> gone.test(run) || draft.isStopping(run) || victims.contains(run);
        if (!fits(job, host, leaves)) {
            return Optional.empty();
        }
        for (Run spared : List.copyOf(victims)) {
            victims.remove(spared);
            if (!fits(job, host, leaves)) {
                victims.add(spared);
            }
        }
        return Optional.of(victims);
    }

    /** A run that had to be raised to start is safe from the jobs that it was raised above. */
    private boolean givesWayTo(Run run, Job job) {
        return run.job().isCpuOnly()
                && (run.band() == run.job().priority() || band(job) >= run.band())
                && run.job().preemptionClass().isSpot()
                && (job.preemptionClass().isSpot()
                        ? job.priority() > run.job().priority()
                        : job.priority() >= run.job().priority());
    }

    /** The job's priority, as waiting has raised it. */
    public int band(Job job) {
        WaitingLine.Place place = draft.place(job.id());
        return place == null ? job.priority() : place.band();
    }

    /** The hosts of a promised block on which running jobs still hold the cores or the memory that the job needs. */
    public List<Host> crowded(Job job, Block block) {
        return block.parts().stream()
                .map(part -> draft.pool().inventory().host(part.host()))
                .filter(host -> matters(job) && !fitsBeside(job, host, draft.runsOn(host.id())))
                .toList();
    }

    /** The stopping runs on those hosts. */
    public List<Run> awaited(Job job, Block block) {
        return crowded(job, block).stream()
                .flatMap(host -> draft.runsOn(host.id()).stream())
                .filter(draft::isStopping)
                .toList();
    }
}
