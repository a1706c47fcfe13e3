package dev.weft.contracts.jobs;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonIgnore;
import dev.weft.contracts.json.ByteSizes;
import dev.weft.contracts.schema.ApiField;
import dev.weft.contracts.schema.Bounds;
import dev.weft.contracts.schema.CrossChecked;
import dev.weft.contracts.schema.Format;
import dev.weft.contracts.schema.JsonField;
import dev.weft.contracts.schema.TextFormat;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** What a job asks of the cluster. Cores and memory are for each of its hosts. */
public record ResourceSpec(
        @ApiField(
                value = "An exact count, or a range from which a power of two is picked. With 0 it is a CPU job.",
                orElse = "1")
        @Bounds(max = GpuRequest.MAX)
        GpuRequest gpus,

        @ApiField(value = "An exclusive job takes whole hosts.", orElse = "shared")
        Isolation isolation,

        @ApiField("Your own figure for the work.") @Nullable @Bounds(aboveMin = true, max = Estimate.MAX_GPU_HOURS)
        Double gpuHours,

        @ApiField(ResourceSpec.FRACTION_DESCRIPTION) @Nullable @Bounds(aboveMin = true, max = 1, belowMax = true)
        Double gpuFraction,

        @ApiField("Its cores on each host. If absent, its GPUs' share of the host's, or 1 for a CPU job.")
        @Nullable
        @Bounds(min = 1, max = 4096)
        Integer cpus,

        @ApiField("A hard limit on its memory on each host, such as 32G. If absent, it has a soft share.")
        @Nullable
        @Format(TextFormat.MEMORY)
        String memory)
        implements CrossChecked {
    public static final String FRACTION_DESCRIPTION =
            "A part of one GPU, from 0.01. It shares that GPU only with other fractions of the same user.";

    /** The soft share of a CPU job that names no memory, for each of its cores. */
    public static final long CPU_JOB_BYTES_PER_CORE = 1L << 30;

    /** Each process on a GPU needs a few hundred MiB for its CUDA context, so a smaller part could run nothing. */
    private static final double MIN_FRACTION = 0.01;

    public ResourceSpec {
        requireNonNull(gpus, "gpus");
        requireNonNull(isolation, "isolation");
    }

    public static ResourceSpec ofReplica(int gpus, @Nullable Double gpuFraction) {
        return new ResourceSpec(GpuRequest.exactly(gpus), Isolation.SHARED, null, gpuFraction, null, null);
    }

    @Override
    public ResourceSpec crossCheck(JsonField given) {
        checkFraction(given, gpuFraction, "gpus", gpus.equals(GpuRequest.exactly(1)));
        if (isolation == Isolation.EXCLUSIVE && (gpuFraction != null || isCpuJob())) {
            throw given.child("isolation")
                    .invalid("cannot be exclusive for a CPU job or a fraction: ask for a whole GPU");
        } else if (gpuHours != null && isCpuJob()) {
            throw given.child("gpuHours").invalid("cannot be given for a CPU job: give it a timeLimit instead");
        }
        return this;
    }

    /** The rules of {@code gpuFraction}, for a job or a service whose count of GPUs is in {@code countField}. */
    public static void checkFraction(
            JsonField given, @Nullable Double fraction, String countField, boolean countIsOne) {
        if (fraction != null && fraction < MIN_FRACTION) {
            throw given.child("gpuFraction").mustBe("at least " + MIN_FRACTION);
        } else if (fraction != null && !countIsOne) {
            throw given.child("gpuFraction").invalid("is a part of one GPU, so " + countField + " must be 1 or absent");
        }
    }

    @JsonIgnore
    public boolean isCpuJob() {
        return gpus.max() == 0;
    }

    /** The part that it holds of each of its GPUs: 1, unless it asks for a fraction. */
    public double partOfGpu() {
        return gpuFraction == null ? 1 : gpuFraction;
    }

    /** False for a CPU job and for a fraction. */
    public boolean holdsWholeGpus() {
        return !isCpuJob() && gpuFraction == null;
    }

    /** The cores that it needs on each host, or 0 if it leaves them to its GPUs' share. */
    public int requestedCpus() {
        return cpus != null ? cpus : isCpuJob() ? 1 : 0;
    }

    /** The same for its memory. */
    public long requestedMemoryBytes() {
        return memoryBytes().orElse(isCpuJob() ? requestedCpus() * CPU_JOB_BYTES_PER_CORE : 0);
    }

    /** Its hard limit, if it has one. */
    public OptionalLong memoryBytes() {
        return memory == null ? OptionalLong.empty() : ByteSizes.parse(memory);
    }
}
