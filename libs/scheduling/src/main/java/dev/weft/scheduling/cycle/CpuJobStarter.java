package dev.weft.scheduling.cycle;

import static java.util.Objects.requireNonNull;

import dev.weft.scheduling.draft.CpuHosts;
import dev.weft.scheduling.draft.Draft;
import dev.weft.scheduling.draft.HostRoom;
import dev.weft.scheduling.pool.Claim;
import dev.weft.scheduling.pool.Host;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.JobOwner;
import dev.weft.scheduling.pool.Run;
import dev.weft.scheduling.pool.Usage;
import dev.weft.scheduling.pool.WaitingLine;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Starts the CPU jobs, after the GPU jobs of the cycle. They go by band, and then by the recent core-hours of their
 * queue and their user. A blocked job that is about to be overtaken claims a host, and keeps that claim until it starts.
 */
final class CpuJobStarter {
    /** Cores that are held now are charged this far in advance, so that each start changes the order at once. */
    private static final double LOOKAHEAD_HOURS = 0.25;

    /** A waiting job, and those that come after it in its line. */
    private record Turn(WaitingLine.Place place, Iterator<WaitingLine.Place> rest) {
        Job job() {
            return place.job();
        }
    }

    private final Draft draft;
    private final HostRoom room;
    private final Map<String, Double> queueUsage = new HashMap<>();
    private final Map<JobOwner, Double> userUsage = new HashMap<>();
    private final List<Turn> turns = new ArrayList<>();

    /** The jobs that have had their turn and have no claim, in that order. */
    private final List<Job> blocked = new ArrayList<>();

    CpuJobStarter(Draft draft, HostRoom room) {
        this.draft = draft;
        this.room = room;
    }

    /** Returns whether a claim has ended that may have held a GPU job back. */
    boolean startJobs() {
        if (draft.pool().backlog().cpuLines().isEmpty()) {
            return false;
        }
        List<Claim> before = List.copyOf(draft.coreClaims().values());
        for (Claim claim : before) {
            WaitingLine.Place place = requireNonNull(draft.place(claim.job()));
            if (CpuHosts.open(place.job(), draft).stream()
                    .anyMatch(host -> claim.block().isOn(host.id()))) {
                offer(List.of(place).iterator());
            } else {
                draft.dropCoreClaim(claim.job());
            }
        }
        draft.pool()
                .backlog()
                .cpuLines()
                .forEach(line -> offer(line.bySeniority().iterator()));
        Comparator<Turn> order = Comparator.<Turn>comparingInt(
                        turn -> -turn.place().band())
                .thenComparing(turn -> !hasClaim(turn.job()))
                .thenComparingDouble(turn -> usage(turn.job().queue())
                        / draft.pool().queue(turn.job().queue()).weight())
                .thenComparingDouble(turn -> usage(turn.job().owner()))
                .thenComparing(Turn::place, WaitingLine.BY_DEADLINE)
                .thenComparing(Turn::place, WaitingLine.BY_SENIORITY);
        for (turns.sort(order); !turns.isEmpty(); ) {
            Turn turn = turns.remove(0);
            if (!draft.isWaiting(turn.job().id()) || tryToStart(turn.job())) {
                offer(turn.rest());
                turns.sort(order);
            }
        }
        // These GPU jobs take cores and memory before this step, so a claim cannot wait until they overtake.
        Predicate<Job> competes = job -> !job.isCpuOnly() && job.needs().reservesResources();
        boolean gpuJobsWait = draft.pool().backlog().lines().stream()
                .anyMatch(line -> competes.test(line.first().job()));
        if (gpuJobsWait || draft.runsAndStarts().map(Run::job).anyMatch(competes)) {
            blocked.forEach(this::claim);
        }
        return gpuJobsWait && !draft.coreClaims().values().containsAll(before);
    }

    private void offer(Iterator<WaitingLine.Place> line) {
        while (line.hasNext()) {
            WaitingLine.Place place = line.next();
            if (draft.pool().held().get(place.job().id()) == null) {
                turns.add(new Turn(place, line));
                return;
            }
        }
    }

    private boolean tryToStart(Job job) {
        List<Host> open = CpuHosts.open(job, draft);
        Optional<Host> host = best(job, open);
        if (host.isPresent() && !blocked.isEmpty()) {
            blocked.forEach(this::claim);
            blocked.clear();
            host = best(job, open);
        }
        if (host.isPresent()) {
            draft.startCpuJob(job, host.get());
            double charge = Math.ceil(job.needs().resources().cores()) * LOOKAHEAD_HOURS;
            queueUsage.put(job.queue(), usage(job.queue()) + charge);
            userUsage.put(job.owner(), usage(job.owner()) + charge);
        } else if (!preempt(job, open) && !hasClaim(job)) {
            blocked.add(job);
        }
        return host.isPresent();
    }

    /** Hosts without GPUs come first. Each is filled tightly, which keeps the others free for large and exclusive jobs. */
    private Optional<Host> best(Job job, List<Host> open) {
        return open.stream()
                .filter(host -> room.fits(job, host))
                .min(Comparator.<Host, Boolean>comparing(host -> job.failedOn().contains(host.name()))
                        .thenComparing(host -> host.gpus() > 0)
                        .thenComparingDouble(host -> room.left(job, host).cores()));
    }

    /** Claims the host on which the fewest spot jobs must stop, and stops them. Runs that are stopping anyway count as gone. */
    private boolean preempt(Job job, List<Host> open) {
        Host best = null;
        List<Run> fewest = List.of();
        for (Host host : draft.pool().inventory().hasSpotRuns() ? open : List.<Host>of()) {
            List<Run> victims =
                    mayClaim(job, host) ? room.victims(job, host, run -> false).orElse(null) : null;
            if (victims != null && (best == null || victims.size() < fewest.size())) {
                best = host;
                fewest = victims;
            }
        }
        if (best != null) {
            fewest.forEach(run -> draft.stop(run, "to make room for " + job.id()));
            draft.claimCores(job, best);
        }
        return best != null;
    }

    /** Claims the host that should have room first. A user has one such claim in a queue for each band. */
    private void claim(Job job) {
        if (claimants().noneMatch(other -> other.owner().equals(job.owner()) && room.band(other) >= room.band(job))) {
            CpuHosts.open(job, draft).stream()
                    .filter(host -> mayClaim(job, host))
                    .min(Comparator.comparingDouble(host -> hoursUntilRoom(job, host)))
                    .ifPresent(host -> draft.claimCores(job, host));
        }
    }

    private boolean mayClaim(Job job, Host host) {
        Claim claim = draft.coreClaims().get(host.id());
        return claim == null || claim.job().equals(job.id()) || room.band(draft.job(claim.job())) < room.band(job);
    }

    private double hoursUntilRoom(Job job, Host host) {
        List<Run> runs = new ArrayList<>(draft.runsOn(host.id()));
        runs.sort(Comparator.comparingDouble(draft::hoursLeft));
        double hours = 0;
        while (!runs.isEmpty() && !HostRoom.fitsBeside(job, host, runs)) {
            hours = draft.hoursLeft(runs.remove(0));
        }
        return hours;
    }

    private boolean hasClaim(Job job) {
        return draft.coreClaims().values().stream()
                .anyMatch(claim -> claim.job().equals(job.id()));
    }

    private Stream<Job> claimants() {
        return draft.coreClaims().values().stream().map(claim -> draft.job(claim.job()));
    }

    private double usage(String queue) {
        return queueUsage.computeIfAbsent(queue, key -> coreHours(draft.pool().queueCores(), key));
    }

    private double usage(JobOwner owner) {
        return userUsage.computeIfAbsent(owner, key -> coreHours(draft.pool().userCores(), key));
    }

    private <K> double coreHours(Usage<K> usage, K key) {
        return usage.gpuHours(key, draft.now()) + usage.held(key) * LOOKAHEAD_HOURS;
    }
}
