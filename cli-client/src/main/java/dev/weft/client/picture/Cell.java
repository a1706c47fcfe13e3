package dev.weft.client.picture;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What one mark of a picture stands for: some GPUs over some steps.
 *
 * @param owner who holds all of it, if anyone does
 * @param used the share that is held, from 0 to 1
 */
record Cell(@Nullable String owner, double used) {
    static Cell of(List<List<@Nullable String>> rows, int firstGpu, int gpus) {
        String owner = rows.get(0).get(firstGpu);
        int held = 0;
        for (List<@Nullable String> row : rows) {
            for (String other : row.subList(firstGpu, firstGpu + gpus)) {
                held += other == null ? 0 : 1;
                owner = other != null && other.equals(owner) ? owner : null;
            }
        }
        return new Cell(owner, (double) held / (rows.size() * gpus));
    }

    boolean isShared() {
        return owner == null && used > 0;
    }
}
