package dev.weft.executor.gpus;

import static java.util.Objects.requireNonNull;

import dev.weft.contracts.bus.HostReport.Gpu;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads the output of {@code nvidia-smi --query-gpu=... --format=csv}, by the names in its header. */
public final class NvidiaSmiTable {
    static final String BASIC =
            "uuid,name,pci.bus_id,memory.total,memory.used,utilization.gpu,temperature.gpu,power.draw";

    private static final String ECC = "ecc.errors.uncorrected.volatile.total";
    private static final String REMAP_FAILED = "remapped_rows.failure";
    private static final String CLOCK_EVENTS = "clocks_event_reasons.active";
    private static final String OLD_CLOCK_EVENTS = "clocks_throttle_reasons.active";
    private static final String MIG_MODE = "mig.mode.current";
    private static final String RECOVERY_ACTION = "gpu_recovery_action";

    /** Fields that only some driver versions have, oldest first. */
    static final List<String> OPTIONAL_FIELDS = List.of(ECC, MIG_MODE, REMAP_FAILED, CLOCK_EVENTS, RECOVERY_ACTION);

    private static final Pattern BROKEN = Pattern.compile("(?i)GPU (requires reset|is lost)");

    /** Any other value counts as a fault, including actions that later drivers may add. */
    private static final Pattern NO_ACTION = Pattern.compile("(?i)|None|N/A|\\[.*]");

    static final String PROCESS_FIELDS = "gpu_uuid,pid,process_name,used_memory";

    /** NVML's bits for the power cap, a hardware slowdown, the two thermal slowdowns and the power brake. */
    private static final long HEAT_OR_POWER = 0x04 | 0x08 | 0x20 | 0x40 | 0x80;

    private static final Pattern PROCESS = Pattern.compile("(GPU-[^,]+), ([1-9]\\d{0,9}), (.*), (?:(\\d{1,9})|[^,]*)");
    private static final Pattern READING = Pattern.compile("(\\d{1,20}(?:\\.\\d+)?)(?: \\S+)?");

    private NvidiaSmiTable() {}

    /** Returns the GPUs in PCI order. Lines that describe no GPU, such as the error for a lost one, are skipped. */
    public static List<Gpu> parse(String output) {
        return rows(output).stream().map(NvidiaSmiTable::gpu).toList();
    }

    /**
     * Returns the fields to ask for after a driver has refused a query for an unknown field. It drops the field that
     * the refusal names, or else the newest.
     */
    static List<String> without(List<String> fields, String refusal) {
        String refused = fields.stream()
                .filter(field -> refusal.contains('"' + field + '"'))
                .findFirst()
                .orElse(fields.get(fields.size() - 1));
        return fields.stream()
                .filter(field -> !field.equals(refused) || field.equals(CLOCK_EVENTS))
                .map(field -> field.equals(refused) ? OLD_CLOCK_EVENTS : field)
                .toList();
    }

    /** Returns the fault if this output of nvidia-smi says that a GPU is broken, or else null. */
    static @Nullable String brokenBy(String text) {
        Matcher broken = BROKEN.matcher(text);
        return broken.find() ? "the driver says: " + broken.group() : null;
    }

    static Map<String, String> busIds(String output) {
        Map<String, String> ids = new HashMap<>();
        rows(output).forEach(row -> ids.put(requireNonNull(row.get("uuid")), row.getOrDefault("pci.bus_id", "")));
        return ids;
    }

    /** Reads the output of {@code --query-compute-apps}, which has no header and no units. */
    public static List<GpuProcess> processes(String output) {
        return output.lines()
                .map(PROCESS::matcher)
                .filter(Matcher::matches)
                .map(row -> new GpuProcess(
                        row.group(1),
                        Long.parseLong(row.group(2)),
                        row.group(3),
                        row.group(4) == null ? null : Integer.valueOf(row.group(4))))
                .toList();
    }

    static Gpu withFault(Gpu gpu, @Nullable String fault) {
        return new Gpu(
                gpu.uuid(),
                gpu.model(),
                gpu.utilizationPercent(),
                gpu.memoryUsedMib(),
                gpu.memoryTotalMib(),
                gpu.powerWatts(),
                gpu.temperatureCelsius(),
                gpu.throttled(),
                fault);
    }

    private static List<Map<String, String>> rows(String output) {
        List<String> header = List.of();
        List<Map<String, String>> rows = new ArrayList<>();
        for (String line : output.lines().toList()) {
            List<String> cells =
                    Stream.of(line.split(",", -1)).map(String::strip).toList();
            if (cells.contains("uuid")) {
                header = cells.stream()
                        .map(name -> name.replaceFirst(" \\[.*", ""))
                        .toList();
            } else if (cells.size() == header.size()
                    && cells.get(header.indexOf("uuid")).startsWith("GPU-")) {
                rows.add(IntStream.range(0, cells.size())
                        .boxed()
                        .collect(Collectors.toMap(header::get, cells::get, (first, again) -> first)));
            }
        }
        return rows.stream()
                .sorted(Comparator.comparing(row -> row.getOrDefault("pci.bus_id", ""), String.CASE_INSENSITIVE_ORDER))
                .toList();
    }

    private static Gpu gpu(Map<String, String> row) {
        return new Gpu(
                requireNonNull(row.get("uuid")),
                row.getOrDefault("name", "unknown"),
                whole(row, "utilization.gpu"),
                whole(row, "memory.used"),
                whole(row, "memory.total"),
                reading(row, "power.draw"),
                whole(row, "temperature.gpu"),
                throttled(row),
                fault(row));
    }

    private static @Nullable Boolean throttled(Map<String, String> row) {
        String bits = row.getOrDefault(CLOCK_EVENTS, row.getOrDefault(OLD_CLOCK_EVENTS, ""));
        return bits.matches("0x\\p{XDigit}{1,16}")
                ? (Long.parseUnsignedLong(bits.substring(2), 16) & HEAT_OR_POWER) != 0
                : null;
    }

    private static @Nullable String fault(Map<String, String> row) {
        String broken = brokenBy(String.join(",", row.values()));
        if (broken != null) {
            return broken;
        }
        String action = row.getOrDefault(RECOVERY_ACTION, "");
        if (!NO_ACTION.matcher(action).matches()) {
            return "the driver asks for the recovery action \"" + action + "\"";
        }
        if ("Enabled".equals(row.get(MIG_MODE))) {
            return "it is in MIG mode, and Weft hands out only whole GPUs";
        }
        Integer errors = whole(row, ECC);
        if (errors != null && errors > 0) {
            return "uncorrected ECC errors since the driver was loaded: " + errors;
        }
        return "Yes".equals(row.get(REMAP_FAILED)) ? "a faulty row of its memory could not be remapped" : null;
    }

    private static @Nullable Integer whole(Map<String, String> row, String field) {
        Double reading = reading(row, field);
        return reading == null ? null : reading.intValue();
    }

    private static @Nullable Double reading(Map<String, String> row, String field) {
        Matcher reading = READING.matcher(row.getOrDefault(field, ""));
        return reading.matches() ? Double.valueOf(reading.group(1)) : null;
    }
}
