package dev.weft.forecasting.hours;

import java.util.HashMap;
import java.util.Map;

/** Where an estimator keeps what it has learned: a history for each group of jobs. */
public interface RunHistories {
    /** {@link RunHistory#EMPTY} for a group that has none. */
    RunHistory get(String group);

    void put(String group, RunHistory history);

    static RunHistories inMemory() {
        Map<String, RunHistory> groups = new HashMap<>();
        return new RunHistories() {
            @Override
            public RunHistory get(String group) {
                return groups.getOrDefault(group, RunHistory.EMPTY);
            }

            @Override
            public void put(String group, RunHistory history) {
                groups.put(group, history);
            }
        };
    }
}
