package dev.weft.executor.container.engine;

import java.util.HashMap;
import java.util.Map;
import tools.jackson.databind.JsonNode;

/** Sums a pull's per-layer events into one line of progress. */
final class PullProgress {
    private static final long MEGABYTE = 1_000_000;

    private final ImageName image;
    private final Map<String, Long> sizes = new HashMap<>();
    private final Map<String, Long> received = new HashMap<>();

    PullProgress(ImageName image) {
        this.image = image;
    }

    void add(JsonNode event) {
        String layer = event.path("id").asString("");
        String status = event.path("status").asString("");
        if (status.equals("Downloading")) {
            long current = event.at("/progressDetail/current").asLong(0);
            received.put(layer, current);
            sizes.put(layer, Math.max(current, event.at("/progressDetail/total").asLong(0)));
        } else if (status.equals("Download complete") && sizes.containsKey(layer)) {
            received.put(layer, sizes.get(layer));
        }
    }

    /** The total grows during the pull, because an engine gives a layer's size only when it starts to download it. */
    @Override
    public String toString() {
        long total = megabytes(sizes);
        return "pulling " + image + (total == 0 ? "" : ": " + megabytes(received) + " of " + total + " MB");
    }

    private static long megabytes(Map<String, Long> bytesByLayer) {
        return bytesByLayer.values().stream().mapToLong(Long::longValue).sum() / MEGABYTE;
    }
}
