package dev.weft.allocator.metrics;

import dev.weft.allocator.pool.queries.PoolSample;
import dev.weft.contracts.api.HostView;
import dev.weft.platform.metrics.Readings;
import dev.weft.platform.metrics.Readings.Metric;
import io.prometheus.metrics.model.snapshots.Labels;
import org.jspecify.annotations.Nullable;

/** The hosts' states and their GPUs' readings. They come from the hosts' reports, so no executor need be reachable. */
final class HostReadings {
    private static final Metric HOSTS = new Metric("weft_pool_hosts", "Hosts in each state");
    private static final Metric AWAITED = new Metric(
            "weft_pool_awaited_hosts", "Hosts that fell silent with most of their pool, and wait for an admin");
    private static final Metric STATE = new Metric("weft_host_state", "1, labelled with the state that the host is in");
    private static final Metric HEALTHY = new Metric("weft_gpu_healthy", "1 if the GPU has no fault, or else 0");
    private static final Metric HELD = new Metric("weft_gpu_held", "1 if a job or a replica holds the GPU, or else 0");
    private static final Metric UTILIZATION =
            new Metric("weft_gpu_utilization_ratio", "The share of time in which the GPU ran a kernel");
    private static final Metric MEMORY_USED = new Metric("weft_gpu_memory_used_bytes", "The GPU's memory in use");
    private static final Metric MEMORY = new Metric("weft_gpu_memory_bytes", "All of the GPU's memory");
    private static final Metric POWER = new Metric("weft_gpu_power_watts", "The power that the GPU draws");
    private static final Metric TEMPERATURE = new Metric("weft_gpu_temperature_celsius", "The GPU's temperature");

    private static final Metric CPUS = new Metric("weft_pool_cpus", "Cores that are held by work, and the rest");
    private static final Metric HOST_MEMORY =
            new Metric("weft_pool_memory_bytes", "The hosts' memory that is held by work, and the rest");

    private static final double PERCENT = 0.01;
    private static final double MIB = 1 << 20;

    private HostReadings() {}

    static void addTo(Readings readings, PoolSample sample) {
        Labels pool = Labels.of("pool", sample.pool());
        readings.add(AWAITED, pool, sample.awaitedHosts());
        for (HostView.State state : HostView.State.values()) {
            readings.add(HOSTS, pool.add("state", state.wireName()), 0);
        }
        for (HostView host : sample.hosts()) {
            Labels labels = pool.add("host", host.name());
            readings.add(HOSTS, pool.add("state", host.state().wireName()), 1);
            readings.add(STATE, labels.add("state", host.state().wireName()), 1);
            addCapacity(readings, pool, host.capacity());
            host.gpus().forEach(gpu -> addGpu(readings, labels.add("gpu", Integer.toString(gpu.index())), gpu));
        }
    }

    private static void addCapacity(Readings readings, Labels pool, HostView.@Nullable Capacity host) {
        if (host != null) {
            readings.add(CPUS, pool.add("state", "held"), host.heldCpus());
            readings.add(CPUS, pool.add("state", "free"), host.cpus() - host.heldCpus());
            readings.add(HOST_MEMORY, pool.add("state", "held"), host.heldMemoryBytes());
            readings.add(HOST_MEMORY, pool.add("state", "free"), host.memoryBytes() - host.heldMemoryBytes());
        }
    }

    private static void addGpu(Readings readings, Labels labels, HostView.Gpu gpu) {
        readings.add(HEALTHY, labels, gpu.healthy() ? 1 : 0);
        readings.add(HELD, labels, gpu.job() == null ? 0 : 1);
        readings.add(UTILIZATION, labels, scaled(gpu.utilizationPercent(), PERCENT));
        readings.add(MEMORY_USED, labels, scaled(gpu.memoryUsedMib(), MIB));
        readings.add(MEMORY, labels, scaled(gpu.memoryTotalMib(), MIB));
        readings.add(POWER, labels, gpu.powerWatts());
        readings.add(TEMPERATURE, labels, gpu.temperatureCelsius());
    }

    private static @Nullable Double scaled(@Nullable Integer reading, double unit) {
        return reading == null ? null : reading * unit;
    }
}
