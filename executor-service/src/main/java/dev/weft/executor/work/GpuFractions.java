package dev.weft.executor.work;

import dev.weft.contracts.bus.AssignmentSet.Assignment;
import dev.weft.contracts.jobs.Submitter;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Says which attempts may share a GPU, and how each is told its part. */
public final class GpuFractions {
    /** Parts such as 0.1, 0.2 and 0.7 add up to 1 only within a rounding error. */
    private static final double ROUNDING = 1e-6;

    /** Left beside JAX's pool for its CUDA context and kernels, which nvidia-smi counts too. */
    private static final long CONTEXT_MIB = 1024;

    private static final String JAX_FRACTION = "XLA_PYTHON_CLIENT_MEM_FRACTION";

    /** The newer name of the same setting. JAX refuses to start if it finds both. */
    private static final String XLA_FRACTION = "XLA_CLIENT_MEM_FRACTION";

    private GpuFractions() {}

    public static long shareMib(double fraction, int gpuMemoryMib) {
        return (long) (fraction * gpuMemoryMib);
    }

    /** Whether its GPUs are free of this other work, or hold only fractions of its user that leave it enough. */
    static boolean fitsBeside(Assignment assignment, List<Assignment> others) {
        List<Assignment> sharing = others.stream()
                .filter(other -> !Collections.disjoint(other.gpus(), assignment.gpus()))
                .toList();
        String user = user(assignment);
        return sharing.isEmpty()
                || (user != null
                        && sharing.stream().allMatch(other -> user.equals(user(other)))
                        && sharing.stream().mapToDouble(GpuFractions::part).sum() + part(assignment) <= 1 + ROUNDING);
    }

    /** Weft's own variables, which a job cannot replace. */
    static Map<String, String> ownVariables(LaunchPlan launch) {
        Map<String, String> variables = new LinkedHashMap<>();
        Double fraction = launch.assignment().spec().resources().gpuFraction();
        Integer total = launch.share().gpuMemoryMib();
        if (fraction != null) {
            variables.put("WEFT_GPU_FRACTION", BigDecimal.valueOf(fraction).toPlainString());
            if (total != null) {
                variables.put("WEFT_GPU_MEMORY_BYTES", Long.toString(shareMib(fraction, total) << 20));
            }
        }
        return variables;
    }

    /**
     * The variables of MPS, JAX and TensorFlow, less those in {@code taken}. PyTorch gets none, because its allocator
     * fails on an option that it does not know, and only its latest releases know one for a fraction.
     */
    static Map<String, String> toolVariables(LaunchPlan launch, Set<String> taken) {
        Map<String, String> variables = new LinkedHashMap<>();
        Double fraction = launch.assignment().spec().resources().gpuFraction();
        if (fraction == null) {
            return variables;
        }
        Integer total = launch.share().gpuMemoryMib();
        double pool = fraction / 2;
        if (total != null && total > 0) {
            variables.put("CUDA_MPS_PINNED_DEVICE_MEM_LIMIT", "0=" + shareMib(fraction, total) + "M");
            pool = Math.max(pool, fraction - (double) CONTEXT_MIB / total);
        }
        variables.put("CUDA_MPS_ACTIVE_THREAD_PERCENTAGE", Long.toString(Math.round(fraction * 100)));
        variables.put("TF_FORCE_GPU_ALLOW_GROWTH", "true");
        if (!taken.contains(XLA_FRACTION)) {
            variables.put(
                    JAX_FRACTION,
                    BigDecimal.valueOf(pool).setScale(3, RoundingMode.DOWN).toPlainString());
        }
        variables.keySet().removeAll(taken);
        return variables;
    }

    private static double part(Assignment assignment) {
        return Objects.requireNonNullElse(assignment.spec().resources().gpuFraction(), 1.0);
    }

    private static @Nullable String user(Assignment assignment) {
        Submitter submitter = assignment.submitter();
        return submitter == null ? null : submitter.user();
    }
}
