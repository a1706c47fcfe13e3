package dev.weft.allocator.leader;

import dev.weft.allocator.pool.CycleListener;
import dev.weft.allocator.pool.queries.PoolQueries;
import dev.weft.allocator.pool.queries.PoolSample;
import dev.weft.platform.bus.Partitions;
import dev.weft.platform.web.ApiException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.BiFunction;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Component;

/** The partitions that this allocator leads at the moment. */
@Component
public class Leaders {
    private final Map<Integer, Leader> byPartition = new ConcurrentSkipListMap<>();
    private final CycleListener listener;

    Leaders(CycleListener listener) {
        this.listener = listener;
    }

    CycleListener listener() {
        return listener;
    }

    public List<PoolSample> samples() {
        return all().stream()
                .flatMap(leader -> leader.ask((pool, queries) -> List.of(queries.sample())).stream())
                .toList();
    }

    void add(Leader leader) {
        byPartition.put(leader.partition(), leader);
    }

    void remove(Leader leader) {
        byPartition.remove(leader.partition(), leader);
    }

    Set<Integer> partitions() {
        return Set.copyOf(byPartition.keySet());
    }

    boolean isPaused(String pool) {
        Leader leader = byPartition.get(Partitions.of(pool));
        return leader != null && leader.isPaused(pool);
    }

    static ApiException leaderless() {
        return new ApiException(
                HttpStatus.SERVICE_UNAVAILABLE, "unavailable", "a pool's allocator is starting or down; try again");
    }

    Collection<Leader> all() {
        return byPartition.values();
    }

    /**
     * Fails if this allocator does not lead one of the partitions, since leaving it out would make its pools look
     * empty.
     */
    <T> List<T> ask(Set<Integer> partitions, BiFunction<String, PoolQueries, List<T>> question) {
        return partitions.stream()
                .map(partition ->
                        Optional.ofNullable(byPartition.get(partition)).orElseThrow(Leaders::leaderless))
                .flatMap(leader -> leader.ask(question).stream())
                .toList();
    }
}
