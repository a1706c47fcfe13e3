package dev.weft.executor.gpus;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weft.contracts.bus.HostReport.Gpu;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;

/** Makes GPUs for a host that has none. They have ids but no readings. */
public final class PretendGpus {
    private static final String MODEL = "NVIDIA H200";

    /** What nvidia-smi gives for that model. A fraction of a pretend GPU is told its part of this. */
    public static final int MEMORY_MIB = 143_771;

    private PretendGpus() {}

    /** The ids depend only on the host's name and the GPU's index, so they are the same at every start. */
    public static List<Gpu> of(String host, int count) {
        return IntStream.range(0, count)
                .mapToObj(index -> UUID.nameUUIDFromBytes((host + "/" + index).getBytes(UTF_8)))
                .map(uuid -> Gpu.unread("GPU-" + uuid, MODEL))
                .toList();
    }
}
