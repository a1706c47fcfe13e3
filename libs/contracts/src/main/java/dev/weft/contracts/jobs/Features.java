package dev.weft.contracts.jobs;

import dev.weft.contracts.schema.JsonField;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The names and values of a job's {@code features}. In each list of choices, the first is the default. */
public final class Features {
    public static final String PARAMETERS_B = "parametersB";
    public static final String TOKENS = "tokens";
    public static final String METHOD = "method";
    public static final String ADAPTER = "adapter";
    public static final String BATCH = "batch";
    public static final String SEQUENCE_LENGTH = "sequenceLength";

    static final String NAMES =
            PARAMETERS_B + ", " + TOKENS + ", " + METHOD + ", " + ADAPTER + ", " + BATCH + ", " + SEQUENCE_LENGTH;

    private static final long MAX_PARAMETERS_B = 100_000;
    private static final long MAX_TOKENS = 10_000_000_000_000_000L;
    private static final int MAX_COUNT = 1_000_000_000;

    private Features() {}

    /** A misspelt feature would silently give a wrong estimate, so it is refused. The result is sorted by name. */
    static Map<String, Object> read(JsonField given, JobType type) {
        Map<String, Object> read = new TreeMap<>();
        if (given.isPresent()) {
            given.allowOnly(names(type));
            names(type).stream()
                    .filter(name -> given.child(name).isPresent())
                    .forEach(name -> read.put(name, value(name, given.child(name), type)));
        }
        return read;
    }

    private static Object value(String name, JsonField field, JobType type) {
        return switch (name) {
            case METHOD -> field.oneOf(methods(type), " for " + type.wireName());
            case ADAPTER -> field.oneOf(adapters(type), " for " + type.wireName());
            case PARAMETERS_B -> amount(field, MAX_PARAMETERS_B);
            // Rounding to nearest needs no calibration set.
            case TOKENS -> type == JobType.QUANTIZATION && isZero(field) ? 0 : amount(field, MAX_TOKENS);
            default -> field.integer(1, MAX_COUNT);
        };
    }

    private static boolean isZero(JsonField field) {
        return field.json().isNumber() && field.json().numberValue().doubleValue() == 0;
    }

    /** As it was written, so that 7 reads back as 7. */
    private static Number amount(JsonField field, long max) {
        var unused = field.number("a number", 0, true, max);
        return field.json().numberValue();
    }

    private static List<String> names(JobType type) {
        return adapters(type).isEmpty()
                ? List.of(PARAMETERS_B, TOKENS, METHOD, BATCH, SEQUENCE_LENGTH)
                : List.of(PARAMETERS_B, TOKENS, METHOD, ADAPTER, BATCH, SEQUENCE_LENGTH);
    }

    public static List<String> methods(JobType type) {
        return switch (type) {
            case TRAINING -> List.of("sft", "dpo");
            case BATCH_INFERENCE -> List.of("generate", "embed");
            case QUANTIZATION -> List.of("gptq", "rtn");
        };
    }

    public static List<String> adapters(JobType type) {
        return type == JobType.TRAINING ? List.of("full", "lora") : List.of();
    }
}
