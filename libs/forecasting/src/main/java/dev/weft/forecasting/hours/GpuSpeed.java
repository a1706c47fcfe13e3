package dev.weft.forecasting.hours;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/** A GPU model's published peaks: dense 16-bit tensor arithmetic, and memory bandwidth. */
public record GpuSpeed(double teraflops, double gigabytesPerSecond) {
    public static final GpuSpeed H200 = new GpuSpeed(989, 4800);

    /**
     * Each model is matched by words of the name that nvidia-smi prints. The first match wins, so a variant precedes
     * its family.
     */
    private static final List<Map.Entry<Set<String>, GpuSpeed>> MODELS = List.of(
            model(2500, 8000, "GB200"),
            model(2250, 8000, "B200"),
            model(835, 4800, "H200", "NVL"),
            Map.entry(Set.of("H200"), H200),
            model(989, 4000, "GH200"),
            model(835, 3900, "H100", "NVL"),
            model(756, 2000, "H100", "PCIE"),
            model(989, 3350, "H100"),
            model(989, 3350, "H800"),
            model(148, 4000, "H20"),
            model(312, 1555, "A100", "40GB"),
            model(312, 2039, "A100"),
            model(312, 2039, "A800"),
            model(150, 696, "A40"),
            model(125, 600, "A10"),
            model(362, 864, "L40S"),
            model(181, 864, "L40"),
            model(121, 300, "L4"),
            model(165, 1008, "4090"),
            model(125, 900, "V100"),
            model(65, 320, "T4"));

    private static Map.Entry<Set<String>, GpuSpeed> model(double teraflops, double bandwidth, String... words) {
        return Map.entry(Set.of(words), new GpuSpeed(teraflops, bandwidth));
    }

    /** An unlisted or simulated model counts as an H200. The pool's finished jobs then correct the estimates. */
    public static GpuSpeed of(String model) {
        List<String> words = List.of(model.toUpperCase(Locale.ROOT).split("[^A-Z0-9]+", -1));
        return MODELS.stream()
                .filter(known -> words.containsAll(known.getKey()))
                .map(Map.Entry::getValue)
                .findFirst()
                .orElse(H200);
    }
}
