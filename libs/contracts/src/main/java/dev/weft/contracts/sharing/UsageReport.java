package dev.weft.contracts.sharing;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.weft.contracts.json.WireName;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A page of the GPUs, cores and memory held over time, and their cost. The totals cover all pages. */
public record UsageReport(
        double totalGpuHours,
        double totalCost,
        double totalCpuHours,
        double totalMemoryGibHours,
        @Nullable Double totalBusyGpuHours,
        double totalMeasuredGpuHours,
        List<Row> items,
        @Nullable String next) {
    /** What GPUs were held as. */
    public enum UseClass implements WireName {
        ON_DEMAND,
        SPOT,
        SERVICE
    }

    /**
     * {@code period} is the start of one. A field that the report is not grouped by is null. {@code cpuHours} and {@code
     * memoryGibHours} leave out the share that comes with a GPU.
     *
     * @param busyGpuHours the {@code measuredGpuHours}, weighted by utilization; null if there are none
     * @param measuredGpuHours the part of {@code gpuHours} for which the utilization was read
     */
    public record Row(
            @Nullable Instant period,
            @Nullable String pool,
            @Nullable String queue,
            @Nullable String user,
            @JsonProperty("class") @Nullable String useClass,
            double gpuHours,
            double cost,
            Double cpuHours,
            Double memoryGibHours,
            @Nullable Double busyGpuHours,
            Double measuredGpuHours) {
        public Row {
            // Release 0.1.0 does not send them.
            cpuHours = requireNonNullElse(cpuHours, 0.0);
            memoryGibHours = requireNonNullElse(memoryGibHours, 0.0);
            measuredGpuHours = requireNonNullElse(measuredGpuHours, 0.0);
        }
    }
}
