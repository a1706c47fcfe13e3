package dev.weft.simulation;

import java.util.Optional;
import java.util.function.LongFunction;

/**
 * Runs a seed, and says which invariant it breaks, if any. It uses only the JDK's types, so that it can be called
 * across class loaders.
 */
public final class SeedRunner implements LongFunction<Optional<String>> {
    @Override
    public Optional<String> apply(long seed) {
        try {
            new Simulation(seed, null).run();
            return Optional.empty();
        } catch (Invariant.Broken broken) {
            return Optional.of(broken.getMessage());
        }
    }
}
