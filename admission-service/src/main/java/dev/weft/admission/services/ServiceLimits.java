package dev.weft.admission.services;

import dev.weft.contracts.services.ServiceSpec;
import dev.weft.contracts.sharing.QueueSpec;
import dev.weft.platform.web.ApiException;
import java.util.Collections;
import java.util.List;
import org.springframework.http.HttpStatus;

/** Refuses a service that could never have its replicas, or that could take more than its queue may. */
final class ServiceLimits {
    private ServiceLimits() {}

    static int mostGpus(ServiceSpec spec) {
        return spec.gpusFor(spec.maxReplicas());
    }

    /** {@code ofOthers} is the most that the queue's other services hold. A pool with no hosts yet takes any size. */
    static void check(ServiceSpec spec, QueueSpec queue, int ofOthers, List<Integer> hostSizes) {
        int width = spec.gpusPerReplica();
        Integer cap = queue.maxGpus();
        if (cap != null && mostGpus(spec) + ofOthers > cap) {
            throw refusal(
                    "maxReplicas",
                    "%d replicas would hold %d GPUs, and the queue %s may hold %d%s"
                            .formatted(
                                    spec.maxReplicas(),
                                    mostGpus(spec),
                                    spec.queue(),
                                    cap,
                                    ofOthers == 0 ? "" : ", of which its other services may take " + ofOthers));
        }
        if (hostSizes.isEmpty()) {
            return;
        }
        int fit = hostSizes.stream().mapToInt(size -> size / width).sum() * spec.replicasPerGpu();
        if (fit == 0) {
            throw refusal(
                    "gpusPerReplica",
                    "a replica runs on one host, and the largest of pool %s has %d GPUs, not %d"
                            .formatted(queue.pool(), Collections.max(hostSizes), width));
        } else if (spec.minReplicas() > fit) {
            throw refusal(
                    "minReplicas",
                    "minReplicas is %d, and pool %s has room for %d replicas of this size"
                            .formatted(spec.minReplicas(), queue.pool(), fit));
        }
    }

    private static ApiException refusal(String field, String detail) {
        return new ApiException(HttpStatus.UNPROCESSABLE_CONTENT, "too_many_gpus", detail, field);
    }
}
