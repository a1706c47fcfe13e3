package dev.weft.admission.queues;

import dev.weft.admission.fleet.Fleet;
import dev.weft.admission.queues.PoolServices.Ceiling;
import dev.weft.contracts.sharing.QueueView;
import dev.weft.scheduling.draft.ReasonText;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Words the warning for a pool or queue whose guarantees and services together may ask for more GPUs than it has. */
@Component
public class Overbooking {
    private final QueueTable queues;
    private final PoolServices services;
    private final Fleet fleet;

    Overbooking(QueueTable queues, PoolServices services, Fleet fleet) {
        this.queues = queues;
        this.services = services;
        this.fleet = fleet;
    }

    /** The warning for the pool, and for the cap of {@code queue} if one was put. Null if everything fits. */
    public @Nullable String warning(String pool, @Nullable String queue) {
        int gpus = fleet.sizes(pool).stream().mapToInt(Integer::intValue).sum();
        Map<String, List<Ceiling>> byQueue =
                services.ceilingsIn(pool).stream().collect(Collectors.groupingBy(Ceiling::queue));
        List<String> warnings = new ArrayList<>();
        List<Ceiling> borrowers = new ArrayList<>();
        long guaranteed = 0;
        long beyond = 0;
        for (QueueView each : queues.inPool(pool)) {
            List<Ceiling> own = byQueue.getOrDefault(each.name(), List.of());
            long most = own.stream().mapToLong(Ceiling::gpus).sum();
            Integer cap = each.spec().maxGpus();
            if (cap != null && most > cap && each.name().equals(queue)) {
                warnings.add(
                        "The services of queue %s may ask for %d GPUs, and its cap is %d: %s will get no replica beyond the cap."
                                .formatted(queue, most, cap, names(own)));
            }
            long more = Math.min(most, cap == null ? most : cap) - each.spec().guaranteedGpus();
            guaranteed += each.spec().guaranteedGpus();
            if (more > 0) {
                beyond += more;
                borrowers.addAll(own);
            }
        }
        // A pool with no hosts yet takes any size.
        if (gpus > 0 && guaranteed + beyond > gpus) {
            warnings.add(ofPool(pool, gpus, guaranteed, beyond, borrowers));
        }
        return warnings.isEmpty() ? null : String.join(" ", warnings);
    }

    private static String ofPool(String pool, int gpus, long guaranteed, long beyond, List<Ceiling> borrowers) {
        var words =
                new StringBuilder("Pool %s is overbooked: it has %s, and its guarantees and services may ask for %d."
                        .formatted(pool, ReasonText.gpus(gpus), guaranteed + beyond));
        if (guaranteed > gpus) {
            words.append(
                    " The guarantees alone add up to %d, so the queue that asks last will wait.".formatted(guaranteed));
        }
        if (beyond > 0) {
            words.append(
                    " At their peak, jobs outside a guarantee give way first, and wait. Then the replicas of %s give way: beyond their queue's guarantee they can count on %d of the %d GPUs that they may ask for."
                            .formatted(names(borrowers), Math.max(0, gpus - guaranteed), beyond));
        }
        return words.toString();
    }

    /** The largest first. */
    private static String names(List<Ceiling> services) {
        return ReasonText.some(services.stream()
                .sorted(Comparator.comparingInt(Ceiling::gpus).reversed())
                .map(Ceiling::service)
                .toList());
    }
}
