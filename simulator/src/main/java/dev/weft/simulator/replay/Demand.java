package dev.weft.simulator.replay;

import dev.weft.contracts.input.BadInputException;
import dev.weft.contracts.services.ServiceSpec;
import java.util.List;

/**
 * What a replayed service needs: a count of 1-GPU replicas for each row of its traffic.
 *
 * @param shortfallBudgetPercent the share of its demand that lending its GPUs may leave unmet
 * @param strict whether lending takes no risk, whatever the budget
 */
public record Demand(List<Long> requests, long mostRequests, int peak, double shortfallBudgetPercent, boolean strict) {
    public static final double DEFAULT_SHORTFALL_BUDGET_PERCENT = ServiceSpec.DEFAULT_SHORTFALL_BUDGET;

    static final long ROW_SECONDS = 600;
    /** A replica serves this long after it starts, or at once if it starts at second 0. */
    static final long WARM_UP_SECONDS = 120;

    /** The busiest row needs {@code peak} replicas. */
    public static Demand of(List<Long> requests, int peak) {
        long most = requests.stream().mapToLong(Long::longValue).max().orElse(0);
        if (most == 0) {
            throw new BadInputException("the service's traffic has no requests");
        }
        return new Demand(List.copyOf(requests), most, peak, DEFAULT_SHORTFALL_BUDGET_PERCENT, false);
    }

    /** The same demand, with other limits on the risk of lending its GPUs. */
    public Demand lending(double budgetPercent, boolean strictly) {
        return new Demand(requests, mostRequests, peak, budgetPercent, strictly);
    }

    int rows() {
        return requests.size();
    }

    /** The second at which the service ends. */
    public long end() {
        return rows() * ROW_SECONDS;
    }

    int replicas(int row) {
        return (int) -Math.floorDiv(-peak * requests.get(row), mostRequests);
    }
}
