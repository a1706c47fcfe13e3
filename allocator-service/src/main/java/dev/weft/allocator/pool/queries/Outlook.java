package dev.weft.allocator.pool.queries;

import dev.weft.scheduling.outlook.Projection;
import dev.weft.scheduling.pool.WaitingLine;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * The projections that one read is answered from. Each is asked, and made, only if those before it do not know the job.
 *
 * @param orNeighbours whether a queued job that they do not know is taken for the job next to it in its line
 */
record Outlook(List<Supplier<Projection>> projections, boolean orNeighbours) {
    static final Outlook NONE = new Outlook(List.of(), false);

    static Outlook of(Projection projection, boolean orNeighbours) {
        return new Outlook(List.of(() -> projection), orNeighbours);
    }

    Optional<Projection.Start> start(WaitingLine.Place place, boolean held) {
        return first(projection -> projection.start(place, orNeighbours && !held));
    }

    /** From the projection that gives the job's start. */
    Optional<Instant> reservedStart(WaitingLine.Place place, boolean held) {
        for (Supplier<Projection> next : projections) {
            Projection projection = next.get();
            Optional<Projection.Start> start = projection.start(place, orNeighbours && !held);
            if (start.isPresent()) {
                return projection.reservedStart(place.job().id(), start.get().expected());
            }
        }
        return Optional.empty();
    }

    Optional<Double> deadlineRisk(WaitingLine.Place place, boolean held) {
        return first(projection -> projection.deadlineRisk(place, orNeighbours && !held).stream()
                .boxed()
                .findFirst());
    }

    private <T> Optional<T> first(Function<Projection, Optional<T>> question) {
        return projections.stream()
                .map(Supplier::get)
                .map(question)
                .filter(Optional::isPresent)
                .findFirst()
                .flatMap(Function.identity());
    }
}
