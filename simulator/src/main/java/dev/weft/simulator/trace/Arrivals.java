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
final class Arrivals {
    private static final Pattern DIGITS = Pattern.compile("\\d+");
    private static final int PADDED_DIGITS = 20;

    private record Run(String id, long submit, OptionalLong start) {}

    private Arrivals() {}

    static List<Sighting> of(List<Sighting> inFileOrder, Header header, Skips skips) {
        if (Form.isSacct(header)) {
            return numbered(
                    byTimeAndId(inFileOrder),
                    seen -> new Run(seen.job().id(), seen.job().submit(), seen.start()),
                    skips);
        }
        boolean namesServeAsIds = Column.normalize(header.heading(JobColumn.ID)).matches("(pod)?name|pod");
        return namesServeAsIds
                ? numbered(sorted(inFileOrder), seen -> List.of(seen.job(), seen.start()), skips)
                : sorted(unique(inFileOrder, skips));
    }

    /** A file that is in order has said which of two jobs in one second came first. In any other, the ids say. */
    private static List<Sighting> sorted(List<Sighting> jobs) {
        boolean inOrder = IntStream.range(1, jobs.size())
                .allMatch(index -> jobs.get(index - 1).job().submit()
                        <= jobs.get(index).job().submit());
        return inOrder ? jobs : byTimeAndId(jobs);
    }

    private static List<Sighting> byTimeAndId(List<Sighting> jobs) {
        Map<String, String> keys = new HashMap<>();
        return jobs.stream()
                .sorted(Comparator.<Sighting>comparingLong(seen -> seen.job().submit())
                        .thenComparing(seen -> keys.computeIfAbsent(seen.job().id(), Arrivals::padded))
                        .thenComparing(seen -> seen.job().id())
                        .thenComparingLong(seen -> seen.start().orElse(0)))
                .toList();
    }

    /** So that 7_9 comes before 7_10. */
    private static String padded(String id) {
        return DIGITS.matcher(id)
                .replaceAll(digits ->
                        "0".repeat(Math.max(0, PADDED_DIGITS - digits.group().length())) + digits.group());
    }

    private static List<Sighting> unique(List<Sighting> jobs, Skips skips) {
        Map<String, Sighting> byId = new HashMap<>();
        List<Sighting> kept = new ArrayList<>();
        for (Sighting seen : jobs) {
            if (seen.job().id().equals("service")) {
                throw new BadInputException(
                        "line " + seen.line() + ": the id service is kept for a service's replicas");
            }
            Sighting earlier = byId.putIfAbsent(seen.job().id(), seen);
            if (earlier == null) {
                kept.add(seen);
            } else if (earlier.job().equals(seen.job())) {
                skips.add(Skip.REPEATED, seen.line(), "");
            } else {
                throw new BadInputException("line %d: id %.60s is already on line %d, with other values"
                        .formatted(seen.line(), seen.job().id(), earlier.line()));
            }
        }
        return kept;
    }

    /**
     * Slurm uses an id again after a requeue, a resize or a wrap-around, and Kubernetes a pod's name after its deletion.
     * Each run held GPUs, so each is a job. Rows with the same {@code identity} are repeats of one run.
     */
    private static List<Sighting> numbered(List<Sighting> jobs, Function<Sighting, Object> identity, Skips skips) {
        Set<Object> runs = new HashSet<>();
        Map<String, Integer> counts = new HashMap<>();
        List<Sighting> kept = new ArrayList<>();
        for (Sighting seen : jobs) {
            TraceJob job = seen.job();
            if (runs.add(identity.apply(seen))) {
                int count = counts.merge(job.id(), 1, Integer::sum);
                TraceJob named = count == 1 ? job : job.as(job.id() + "#" + count, job.submit());
                kept.add(new Sighting(seen.row(), named, seen.dated(), seen.start(), seen.end()));
            } else {
                skips.add(Skip.REPEATED, seen.line(), "");
            }
        }
        return kept;
    }
}
