package dev.weft.contracts.sharing;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import org.jspecify.annotations.Nullable;

/**
 * A pool as the API returns it. {@code hosts} and {@code gpus} count what is registered, up or down.
 *
 * @param warning in the reply to a put: what will give way, if more is now asked for than there is
 */
public record PoolView(
        String name,
        @JsonUnwrapped PoolSpec spec,
        int hosts,
        int gpus,
        @Nullable String warning) {}
