package dev.weft.executor.work;

import dev.weft.contracts.bus.AssignmentSet.Assignment;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;

/** The variables that a job gets from either driver. */
public final class JobVariables {
    /** Tells NVIDIA's runtime to attach no GPU. An empty or missing value can mean all of them. */
    public static final String NO_GPUS = "void";

    private JobVariables() {}

    /**
     * Merges, with later ones winning: defaults, the spec's {@code env}, its secrets, and Weft's own. The result holds
     * secrets.
     *
     * @param paths the job's folders as the job sees them
     * @param cudaDevices the value of CUDA_VISIBLE_DEVICES, which differs inside a container
     * @param nvidiaDevices the value of NVIDIA_VISIBLE_DEVICES, for NVIDIA's container runtime
     * @param ofImage the names of the variables that the job's image sets
     */
    public static Map<String, String> of(
            LaunchPlan launch,
            LaunchPlan.Places paths,
            String cudaDevices,
            String nvidiaDevices,
            Collection<String> ofImage) {
        Assignment assignment = launch.assignment();
        Map<String, String> variables = defaults(launch);
        variables.putAll(assignment.spec().launch().env());
        variables.putAll(launch.secrets().env());
        Set<String> taken = new HashSet<>(ofImage);
        taken.addAll(variables.keySet());
        variables.putAll(GpuFractions.toolVariables(launch, taken));
        variables.putAll(GpuFractions.ownVariables(launch));
        variables.put("CUDA_VISIBLE_DEVICES", cudaDevices);
        variables.put("NVIDIA_VISIBLE_DEVICES", nvidiaDevices.isEmpty() ? NO_GPUS : nvidiaDevices);
        variables.put("CUDA_DEVICE_ORDER", "PCI_BUS_ID");
        variables.put("WEFT_JOB_ID", assignment.id().jobId());
        variables.put("WEFT_ATTEMPT", Integer.toString(assignment.id().number()));
        variables.put("WEFT_GPU_COUNT", Integer.toString(assignment.gpus().size()));
        variables.put("WEFT_GPU_UUIDS", String.join(",", assignment.gpus()));
        variables.put("WEFT_CPU_COUNT", Integer.toString(launch.share().cpus().size()));
        variables.put("WEFT_MEMORY_BYTES", Long.toString(launch.share().memoryBytes()));
        variables.put("WEFT_HOST", launch.host());
        variables.put("WEFT_HOST_RANK", rank(launch));
        variables.put("WEFT_HOST_COUNT", Integer.toString(assignment.hosts().size()));
        variables.put("WEFT_CHECKPOINT_DIR", paths.checkpoints().toString());
        variables.put("WEFT_CHECKPOINT_REQUEST", paths.request().toString());
        if (assignment.serving() != null) {
            variables.put("WEFT_SERVICE", assignment.serving().service());
            variables.put("WEFT_REPLICA", assignment.id().jobId());
            variables.put("WEFT_PORT", String.valueOf(launch.port()));
        }
        return variables;
    }

    /** The PET_ variables are torchrun's: it reads the default of each option from PET_ plus the option's name. */
    private static Map<String, String> defaults(LaunchPlan launch) {
        Assignment assignment = launch.assignment();
        int gpus = Math.max(1, assignment.gpus().size());
        Map<String, String> variables = new LinkedHashMap<>();
        variables.put("PYTHONUNBUFFERED", "1");
        // A job usually runs a process for each GPU, and each process starts this many threads.
        variables.put(
                "OMP_NUM_THREADS",
                Integer.toString(Math.max(1, launch.share().cpus().size() / gpus)));
        if (assignment.serving() != null) {
            // A replica gets no rendezvous variables, because its only port serves requests.
            return variables;
        }
        variables.put("MASTER_ADDR", assignment.rendezvous().address());
        variables.put("MASTER_PORT", Integer.toString(assignment.rendezvous().port()));
        variables.put("NODE_RANK", rank(launch));
        variables.put("PET_MASTER_ADDR", assignment.rendezvous().address());
        variables.put(
                "PET_MASTER_PORT", Integer.toString(assignment.rendezvous().port()));
        variables.put("PET_NODE_RANK", rank(launch));
        variables.put("PET_NNODES", Integer.toString(assignment.hosts().size()));
        variables.put("PET_NPROC_PER_NODE", Integer.toString(gpus));
        return variables;
    }

    private static String rank(LaunchPlan launch) {
        return Integer.toString(launch.assignment().hosts().indexOf(launch.host()));
    }
}
