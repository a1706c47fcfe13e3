package dev.weft.allocator.pool.queries;

import dev.weft.allocator.pool.hosts.HostRecord;
import dev.weft.allocator.pool.hosts.HostUpkeep;
import dev.weft.allocator.pool.records.RecordReader;
import dev.weft.allocator.pool.records.TrackedHost;
import dev.weft.contracts.api.HostView;
import dev.weft.contracts.bus.HostCapacity;
import dev.weft.contracts.bus.HostReport;
import dev.weft.scheduling.pool.Block;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.PoolState;
import dev.weft.scheduling.pool.Resources;
import dev.weft.scheduling.pool.Run;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A host as the API shows it. */
final class HostViews {
    private HostViews() {}

    static HostView of(TrackedHost host, RecordReader records, PoolState state, String restoreReason, Instant now) {
        HostRecord record = host.record();
        HostUpkeep.Drain drain = record.upkeep().drain();
        List<String> notes = notes(host);
        if (records.restore().blocks(host)) {
            notes.add("it takes no new work: " + restoreReason);
        }
        List<Run> runs = state.inventory().runsOn(host.id());
        return new HostView(
                host.name(),
                records.pool(),
                state(host, now),
                notes.isEmpty() ? null : String.join("; ", notes),
                drain == null ? null : drain.at(),
                record.upkeep().evicts(),
                record.executor().drivers().stream().sorted().toList(),
                record.executor().pretend(),
                host.observed().lastSeen(),
                IntStream.range(0, record.gpus().size())
                        .mapToObj(index -> gpu(host, index, runs))
                        .toList(),
                capacity(host, runs),
                runs.stream()
                        .filter(run -> run.job().isCpuOnly())
                        .map(run -> run.job().id().value())
                        .toList());
    }

    /** Default shares are soft, so with what other jobs have named they may add up to more than the host has. */
    private static HostView.@Nullable Capacity capacity(TrackedHost host, List<Run> runs) {
        HostCapacity all = host.record().executor().capacity();
        if (all == null) {
            return null;
        }
        double cpus = 0;
        double memory = 0;
        for (Run run : runs) {
            Resources named = run.job().needs().resources();
            double share = gpusOn(host, run) / Math.max(1, host.record().gpus().size());
            cpus += named.cores() > 0 ? named.cores() : share * all.cpus();
            memory += named.memory() > 0 ? (double) named.memory() : share * (double) all.memoryBytes();
        }
        return new HostView.Capacity(
                all.cpus(), Math.min(cpus, all.cpus()), all.memoryBytes(), Math.min((long) memory, all.memoryBytes()));
    }

    private static double gpusOn(TrackedHost host, Run run) {
        return run.block().parts().stream()
                .filter(part -> part.host() == host.id())
                .mapToDouble(part -> part.width() * run.job().needs().gpuFraction())
                .sum();
    }

    static HostView.State state(TrackedHost host, Instant now) {
        HostUpkeep upkeep = host.record().upkeep();
        if (!host.record().reachable()) {
            return host.record().contact() == HostRecord.Contact.LOST
                    ? HostView.State.LOST
                    : HostView.State.UNREACHABLE;
        } else if (upkeep.drain() != null) {
            return host.isEmpty() && !now.isBefore(upkeep.drain().at())
                    ? HostView.State.DRAINED
                    : HostView.State.DRAINING;
        }
        return host.isFaulty() ? HostView.State.FAULTY : HostView.State.READY;
    }

    private static List<String> notes(TrackedHost host) {
        List<String> notes = new ArrayList<>();
        HostUpkeep upkeep = host.record().upkeep();
        if (upkeep.drain() != null && upkeep.drain().reason() != null) {
            notes.add(upkeep.drain().reason());
        }
        if (upkeep.fault() != null) {
            notes.add(upkeep.fault().error() + " (out of use until "
                    + upkeep.fault().until().truncatedTo(ChronoUnit.SECONDS) + ")");
        }
        if (host.observed().isBehind() && host.record().reachable()) {
            notes.add("it reports, but has not taken in its latest assignments; see its executor's log");
        }
        if (host.observed().storageHangs() && host.record().reachable()) {
            notes.add("its checkpoint folder does not answer, so it takes no new work");
        }
        if (upkeep.drain() != null && host.record().reachable() && host.runsUnassignedWork()) {
            notes.add("it is still stopping work that was given up");
        }
        host.record().whyWorkIsKept().ifPresent(notes::add);
        if (host.observed().secondExecutor() != null) {
            notes.add("a second executor, at "
                    + host.observed().secondExecutor().url() + ", reports under this name and is ignored");
        }
        return notes;
    }

    private static HostView.Gpu gpu(TrackedHost host, int index, List<Run> runs) {
        var part = new Block.Part(host.id(), 1L << index);
        List<Job> holders = runs.stream()
                .filter(run -> run.block().overlaps(part))
                .map(Run::job)
                .toList();
        HostRecord.Gpu gpu = host.record().gpus().get(index);
        HostReport.Gpu readings = Stream.ofNullable(
                        host.record().reachable() ? host.observed().report() : null)
                .flatMap(report -> report.gpus().stream())
                .filter(reported -> reported.uuid().equals(gpu.uuid()))
                .findFirst()
                .orElseGet(() -> HostReport.Gpu.unread(gpu.uuid(), gpu.model()));
        String fault = gpu.present() ? readings.fault() : "the host no longer sees it";
        return new HostView.Gpu(
                index,
                gpu.uuid(),
                gpu.model(),
                fault == null,
                fault,
                holders.isEmpty() ? null : holders.get(0).id().value(),
                readings.utilizationPercent(),
                readings.memoryUsedMib(),
                readings.memoryTotalMib(),
                readings.powerWatts(),
                readings.temperatureCelsius(),
                holders.stream()
                        .filter(Job::isFraction)
                        .map(job -> new HostView.Fraction(
                                job.id().value(), job.needs().gpuFraction()))
                        .toList());
    }
}
