package dev.weft.scheduling.fast;

import static dev.weft.scheduling.fast.BlockChooser.BestFit.BEST_FIT;
import static dev.weft.scheduling.fast.BlockChooser.ShortestGap.SHORTEST_GAP;

import dev.weft.scheduling.model.Suggestion;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Greedy schedules from which a search can start. */
final class InitialSchedules {
    private record SuggestedStart(int job, Shape shape, int start) {
        long area() {
            return (long) shape.width() * shape.length();
        }
    }

    private InitialSchedules() {}

    /** In order of priority, each job takes the slot that earns it most. */
    static JobSchedule byPriority(FixedWork fixedWork) {
        return placeRemaining(new JobSchedule(fixedWork));
    }

    /**
     * Places the jobs in the order of the starts that they chose in the relaxation, the wider first at each start. Jobs
     * that no start was worth its price to go last.
     */
    static JobSchedule byBids(FixedWork fixedWork, RelaxedSolution relaxed) {
        // Each key has the job's rank in its high half and its index in the low half, for a primitive sort.
        long[] sortKeys = new long[relaxed.bids().size()];
        for (int job = 0; job < sortKeys.length; job++) {
            PriceSolver.Bid bid = relaxed.bids().get(job);
            long sortKey = bid.surplus() > 0
                    ? (long) bid.start() * Integer.SIZE
                            + Integer.numberOfLeadingZeros(bid.shape().width())
                    : Integer.MAX_VALUE;
            sortKeys[job] = (sortKey << Integer.SIZE) | job;
        }
        Arrays.sort(sortKeys);
        JobSchedule schedule = new JobSchedule(fixedWork);
        for (long sortKey : sortKeys) {
            int job = (int) sortKey;
            schedule.put(job, schedule.bestSlot(job, relaxed.prices(), 1, SHORTEST_GAP));
        }
        return schedule;
    }

    /**
     * Places the suggested jobs first, at their suggested width and no earlier than their suggested start. It tries
     * them largest first and earliest first, and keeps the better result.
     */
    static JobSchedule bySuggestions(FixedWork fixedWork, List<Suggestion> suggestions) {
        List<SuggestedStart> suggestedStarts =
                suggestedStarts(fixedWork.prepared().jobs(), suggestions);
        suggestedStarts.sort(Comparator.comparingLong(SuggestedStart::area).reversed());
        JobSchedule largestFirst = placeInOrder(fixedWork, suggestedStarts);
        suggestedStarts.sort(Comparator.comparingInt(SuggestedStart::start));
        JobSchedule earliestFirst = placeInOrder(fixedWork, suggestedStarts);
        return largestFirst.beats(earliestFirst) ? largestFirst : earliestFirst;
    }

    private static List<SuggestedStart> suggestedStarts(Candidate[] jobs, List<Suggestion> suggestions) {
        Map<String, Suggestion> byJob = new HashMap<>();
        suggestions.forEach(suggestion -> byJob.putIfAbsent(suggestion.job(), suggestion));
        List<SuggestedStart> suggestedStarts = new ArrayList<>();
        for (int job = 0; job < jobs.length; job++) {
            Suggestion suggestion = byJob.get(jobs[job].job().id());
            for (Shape shape : jobs[job].shapes()) {
                if (suggestion != null && suggestion.width() == shape.width()) {
                    suggestedStarts.add(
                            new SuggestedStart(job, shape, Math.max(jobs[job].earliest(), suggestion.start())));
                }
            }
        }
        return suggestedStarts;
    }

    private static JobSchedule placeInOrder(FixedWork fixedWork, List<SuggestedStart> suggestedStarts) {
        JobSchedule schedule = new JobSchedule(fixedWork);
        suggestedStarts.forEach(suggested ->
                schedule.put(suggested.job, schedule.firstSlot(suggested.shape, suggested.start, SHORTEST_GAP)));
        return placeRemaining(schedule);
    }

    private static JobSchedule placeRemaining(JobSchedule schedule) {
        PreparedProblem prepared = schedule.fixedWork().prepared();
        StepPrices none = StepPrices.none(prepared.rewards());
        for (int job = 0; job < prepared.jobs().length; job++) {
            if (schedule.slotOf(job).isEmpty()) {
                schedule.put(job, schedule.bestSlot(job, none, 0, BEST_FIT));
            }
        }
        return schedule;
    }
}
