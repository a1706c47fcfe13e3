package dev.weft.client.documents;

import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.JsonNodeFactory;

/**
 * Gives YAML's unquoted words their type by the field that they are in. YAML's own guess would make {@code no} false,
 * {@code 010} eight, {@code 1:30} ninety and {@code 3.10} a shorter number, even in a command.
 */
final class Scalars {
    /** Every entry of these is text, even an empty one or the word null. */
    private static final Set<String> COLLECTIONS = Set.of("command", "env", "secretEnv", "labels", "members", "after");

    /** Text that may look like a number or a flag. */
    private static final Set<String> TEXTS = Set.of(
            "name",
            "queue",
            "pool",
            "image",
            "imagePullSecret",
            "workdir",
            "checkpoint",
            "timeLimit",
            "defaultTimeLimit",
            "maxTimeLimit",
            "reclaimWithin",
            "startupTimeout",
            "drainTimeout");

    private static final Pattern FIELD_END = Pattern.compile("[.\\[]");
    private static final Pattern WHOLE = Pattern.compile("[-+]?\\d{1,18}");
    private static final Pattern DECIMAL =
            Pattern.compile("[-+]?(\\d{1,40}(\\.\\d{0,40})?|\\.\\d{1,40})([eE][-+]?\\d{1,2})?");
    private static final JsonNodeFactory JSON = JsonNodeFactory.instance;

    private Scalars() {}

    static JsonNode typed(String word, String path) {
        String field = FIELD_END.split(path, 2)[0];
        boolean isText = TEXTS.contains(field);
        if (COLLECTIONS.contains(field) && !path.equals(field)) {
            return JSON.stringNode(word);
        }
        return switch (word.toLowerCase(Locale.ROOT)) {
            case "", "null" -> JSON.nullNode();
            // As a workdir it was meant as the home folder, and must not pass for none.
            case "~" -> field.equals("workdir") ? JSON.stringNode(word) : JSON.nullNode();
            case "true", "yes", "on" -> isText ? JSON.stringNode(word) : JSON.booleanNode(true);
            case "false", "no", "off" -> isText ? JSON.stringNode(word) : JSON.booleanNode(false);
            default -> isText ? JSON.stringNode(word) : numberOrText(word);
        };
    }

    private static JsonNode numberOrText(String word) {
        if (WHOLE.matcher(word).matches()) {
            return JSON.numberNode(Long.parseLong(word));
        }
        return DECIMAL.matcher(word).matches() ? JSON.numberNode(Double.parseDouble(word)) : JSON.stringNode(word);
    }
}
