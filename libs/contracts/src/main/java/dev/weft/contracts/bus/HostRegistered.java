package dev.weft.contracts.bus;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/**
 * A host belongs to a pool, up or down. Of two, the one with the higher {@code version} is the later.
 *
 * @param gpuModel as nvidia-smi names it; absent for a host without GPUs
 * @param capacity absent if its executor is too old to tell
 */
public record HostRegistered(
        String host,
        String pool,
        int gpus,
        @Nullable String gpuModel,
        String url,
        SetVersion version,
        @Nullable HostCapacity capacity)
        implements Message {
    public HostRegistered {
        requireNonNull(host, "host");
        requireNonNull(pool, "pool");
        requireNonNull(url, "url");
        requireNonNull(version, "version");
    }

    @Override
    public Topic topic() {
        return Topic.FLEET;
    }

    @Override
    public String key() {
        return host;
    }
}
