package dev.weft.simulator.replay;

import dev.weft.contracts.input.Spreadsheets;
import dev.weft.simulator.trace.TraceJob;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVPrinter;
import org.jspecify.annotations.Nullable;

/** What a replay did: each unbroken run of a job, in the order in which they started, and the service's replicas. */
public record ReplaySchedule(
        Cluster cluster,
        List<Entry> entries,
        List<Replica> replicas,
        @Nullable PredictionAccuracy accuracy) {
    public ReplaySchedule {
        entries = entries.stream()
                .sorted(Comparator.comparingLong(Entry::start)
                        .thenComparing(entry -> entry.gpus().get(0)))
                .toList();
    }

    /** The times are the trace's seconds, and the GPUs are numbered from 0 across the hosts. */
    public record Entry(TraceJob job, long start, long end, List<Integer> gpus) {
        /** A fraction counts as its part, whether or not other jobs have the rest of its GPU. */
        public double gpusUsed() {
            return gpus.size() * job.gpuFraction();
        }
    }

    public record Replica(long start, long end, int gpu) {}

    /**
     * The percentage of jobs that stayed within the p90 of their first estimate, and of waiting jobs that started by
     * their first latest start. {@code deadlineRisks} has each deadline's risk at submission, by the job's id.
     */
    public record PredictionAccuracy(double p90, @Nullable Double latestStart, Map<String, Double> deadlineRisks) {}

    /** For a policy that makes no predictions. */
    public ReplaySchedule(Cluster cluster, List<Entry> entries, List<Replica> replicas) {
        this(cluster, entries, replicas, null);
    }

    Map<TraceJob, List<Entry>> byJob() {
        return entries.stream().collect(Collectors.groupingBy(Entry::job, LinkedHashMap::new, Collectors.toList()));
    }

    /** In seconds: each job's end, less its submission and its duration, or 0 if more GPUs made up for its wait. */
    public Map<TraceJob, Long> delays() {
        Map<TraceJob, Long> delays = new LinkedHashMap<>();
        entries.forEach(entry -> delays.put(
                entry.job(),
                Math.max(0, entry.end() - entry.job().submit() - entry.job().duration())));
        return delays;
    }

    /** Writes {@code owner,start_s,end_s,gpus}, with the GPUs as in {@code 0-7 16-23}. If any job is a fraction, a column {@code gpu_fraction} follows. */
    public void writeCsv(Appendable out) throws IOException {
        var csv = new CSVPrinter(
                out, CSVFormat.DEFAULT.builder().setRecordSeparator('\n').get());
        int columns = entries.stream().anyMatch(entry -> entry.job().gpuFraction() < 1) ? 5 : 4;
        csv.printRecord(
                List.of("owner", "start_s", "end_s", "gpus", "gpu_fraction").subList(0, columns));
        for (Entry entry : entries) {
            String fraction = BigDecimal.valueOf(entry.job().gpuFraction())
                    .stripTrailingZeros()
                    .toPlainString();
            csv.printRecord(List.of(
                            Spreadsheets.inert(entry.job().id()),
                            entry.start(),
                            entry.end(),
                            spans(entry.gpus()),
                            fraction)
                    .subList(0, columns));
        }
        for (Replica replica : replicas) {
            csv.printRecord(List.of(ReplayedService.NAME, replica.start(), replica.end(), replica.gpu(), 1)
                    .subList(0, columns));
        }
        csv.flush();
    }

    private static String spans(List<Integer> gpus) {
        var spans = new StringJoiner(" ");
        int first = 0;
        for (int last = 0; last < gpus.size(); last++) {
            if (last + 1 == gpus.size() || gpus.get(last + 1) != gpus.get(last) + 1) {
                spans.add(first == last ? gpus.get(first).toString() : gpus.get(first) + "-" + gpus.get(last));
                first = last + 1;
            }
        }
        return spans.toString();
    }
}
