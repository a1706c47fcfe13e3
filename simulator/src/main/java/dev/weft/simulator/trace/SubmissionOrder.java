package dev.weft.simulator.trace;

import dev.weft.contracts.input.BadInputException;
import dev.weft.tables.Column;
import dev.weft.tables.Header;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Puts the jobs of a file in the order of submission, each once, and each with an id of its own. */
final class SubmissionOrder {
    private static final Pattern DIGITS = Pattern.compile("\\d+");
    private static final int PADDED_DIGITS = 20;

    private record Run(String id, long submit, OptionalLong start) {}

    private SubmissionOrder() {}

    static List<ParsedJob> of(List<ParsedJob> inFileOrder, Header header, SkippedRows skips) {
        if (TraceFormat.isSacct(header)) {
            return numbered(
                    byTimeAndId(inFileOrder),
                    parsed -> new Run(parsed.job().id(), parsed.job().submit(), parsed.start()),
                    skips);
        }
        boolean namesServeAsIds = Column.normalize(header.heading(JobColumn.ID)).matches("(pod)?name|pod");
        return namesServeAsIds
                ? numbered(sorted(inFileOrder), parsed -> List.of(parsed.job(), parsed.start()), skips)
                : sorted(unique(inFileOrder, skips));
    }

    /** A sorted file keeps its own order for jobs of the same second. Any other is sorted by time and then by id. */
    private static List<ParsedJob> sorted(List<ParsedJob> jobs) {
        boolean inOrder = IntStream.range(1, jobs.size())
                .allMatch(index -> jobs.get(index - 1).job().submit()
                        <= jobs.get(index).job().submit());
        return inOrder ? jobs : byTimeAndId(jobs);
    }

    private static List<ParsedJob> byTimeAndId(List<ParsedJob> jobs) {
        Map<String, String> keys = new HashMap<>();
        return jobs.stream()
                .sorted(Comparator.<ParsedJob>comparingLong(
                                parsed -> parsed.job().submit())
                        .thenComparing(
                                parsed -> keys.computeIfAbsent(parsed.job().id(), SubmissionOrder::padded))
                        .thenComparing(parsed -> parsed.job().id())
                        .thenComparingLong(parsed -> parsed.start().orElse(0)))
                .toList();
    }

    /** Pads the numbers in an id with zeros, so that 7_9 sorts before 7_10. */
    private static String padded(String id) {
        return DIGITS.matcher(id)
                .replaceAll(digits ->
                        "0".repeat(Math.max(0, PADDED_DIGITS - digits.group().length())) + digits.group());
    }

    private static List<ParsedJob> unique(List<ParsedJob> jobs, SkippedRows skips) {
        Map<String, ParsedJob> byId = new HashMap<>();
        List<ParsedJob> kept = new ArrayList<>();
        for (ParsedJob parsed : jobs) {
            if (parsed.job().id().equals("service")) {
                throw new BadInputException(
                        "line " + parsed.line() + ": the id service is kept for a service's replicas");
            }
            ParsedJob earlier = byId.putIfAbsent(parsed.job().id(), parsed);
            if (earlier == null) {
                kept.add(parsed);
            } else if (earlier.job().equals(parsed.job())) {
                skips.add(SkipReason.REPEATED, parsed.line(), "");
            } else {
                throw new BadInputException("line %d: id %.60s is already on line %d, with other values"
                        .formatted(parsed.line(), parsed.job().id(), earlier.line()));
            }
        }
        return kept;
    }

    /**
     * Slurm uses an id again after a requeue, a resize or a wrap-around, and Kubernetes a pod's name after its deletion.
     * Each run held GPUs, so each is a job. Rows with the same {@code identity} are repeats of one run.
     */
    private static List<ParsedJob> numbered(
            List<ParsedJob> jobs, Function<ParsedJob, Object> identity, SkippedRows skips) {
        Set<Object> runs = new HashSet<>();
        Map<String, Integer> counts = new HashMap<>();
        List<ParsedJob> kept = new ArrayList<>();
        for (ParsedJob parsed : jobs) {
            TraceJob job = parsed.job();
            if (runs.add(identity.apply(parsed))) {
                int count = counts.merge(job.id(), 1, Integer::sum);
                TraceJob named = count == 1 ? job : job.withIdAndSubmit(job.id() + "#" + count, job.submit());
                kept.add(new ParsedJob(parsed.row(), named, parsed.dated(), parsed.start(), parsed.end()));
            } else {
                skips.add(SkipReason.REPEATED, parsed.line(), "");
            }
        }
        return kept;
    }
}
