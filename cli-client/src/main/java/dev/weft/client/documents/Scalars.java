package dev.weft.client.documents;

import dev.weft.contracts.schema.WireField;
import dev.weft.contracts.schema.WireType;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.JsonNodeFactory;

/**
 * Gives YAML's unquoted words their type by the field that they are in. YAML's own guess would make {@code no} false,
 * {@code 010} eight, {@code 1:30} ninety and {@code 3.10} a shorter number, even in a command.
 */
final class Scalars {
    private static final Pattern WHOLE = Pattern.compile("[-+]?\\d{1,18}");
    private static final Pattern DECIMAL =
            Pattern.compile("[-+]?(\\d{1,40}(\\.\\d{0,40})?|\\.\\d{1,40})([eE][-+]?\\d{1,2})?");
    private static final JsonNodeFactory JSON = JsonNodeFactory.instance;

    private Scalars() {}

    static JsonNode typed(String word, String path) {
        List<WireType> types = Stream.of(Kind.values())
                .flatMap(kind -> typesAlong(kind.request(), path).stream())
                .toList();
        // An entry of a list or a map of strings is text, even if it is empty or the word null.
        if (types.stream()
                        .anyMatch(type ->
                                !type.arguments().isEmpty() && type.element().isText())
                && path.matches("(?s).*[.\\[].*")) {
            return JSON.stringNode(word);
        }
        boolean isText = types.stream().anyMatch(WireType::isText);
        return switch (word.toLowerCase(Locale.ROOT)) {
            case "", "null" -> JSON.nullNode();
            // As a workdir it was meant as the home folder, and must not pass for none.
            case "~" -> path.equals("workdir") ? JSON.stringNode(word) : JSON.nullNode();
            case "true", "yes", "on" -> isText ? JSON.stringNode(word) : JSON.booleanNode(true);
            case "false", "no", "off" -> isText ? JSON.stringNode(word) : JSON.booleanNode(false);
            default -> isText ? JSON.stringNode(word) : numberOrText(word);
        };
    }

    /** The types of the fields that a path such as {@code mounts[0].source} passes through, as far as the record has them. */
    private static List<WireType> typesAlong(Class<?> request, String path) {
        List<WireType> types = new ArrayList<>();
        Class<?> record = request;
        for (String step : path.replaceAll("\\[\\d+]", "").split("\\.", -1)) {
            Optional<WireField> field = record.isRecord()
                    ? WireField.allOf(record).stream()
                            .filter(known -> known.name().equals(step))
                            .findFirst()
                    : Optional.empty();
            if (field.isEmpty()) {
                break;
            }
            WireType type = field.get().type();
            types.add(type);
            record = type.arguments().isEmpty() ? type.raw() : type.element().raw();
        }
        return types;
    }

    private static JsonNode numberOrText(String word) {
        if (WHOLE.matcher(word).matches()) {
            return JSON.numberNode(Long.parseLong(word));
        }
        return DECIMAL.matcher(word).matches() ? JSON.numberNode(Double.parseDouble(word)) : JSON.stringNode(word);
    }
}
