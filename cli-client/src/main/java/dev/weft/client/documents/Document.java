package dev.weft.client.documents;

import dev.weft.client.console.CommandException;
import dev.weft.contracts.input.BadInputException;
import dev.weft.contracts.json.Moments;
import dev.weft.contracts.json.WireName;
import dev.weft.contracts.schema.WireField;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/**
 * One job, service, queue or pool as a file describes it.
 *
 * @param lines where each field is, by its path as the API writes it, such as {@code mounts[0].source}; the empty path
 *     is the document's own
 */
public record Document(Path file, ObjectNode fields, Map<String, Integer> lines) {
    public Kind kind() {
        return kindOr(Kind.JOB);
    }

    Kind kindOr(Kind otherwise) {
        if (!fields.hasNonNull("kind")) {
            return otherwise;
        }
        return WireName.parse(Kind.class, fields.get("kind").stringValue("").toLowerCase(Locale.ROOT))
                .orElseThrow(() -> refusal(
                        "kind", "kind must be one of " + WireName.choices(Kind.class) + ", not " + fields.get("kind")));
    }

    /** Empty if it has none, which only a job may. */
    public String name() {
        return fields.path("name").stringValue("");
    }

    /** A copy as the API takes it, where the route tells the kind, and the name of all but a job. Its times have a zone. */
    public ObjectNode body(Kind kind) {
        ObjectNode body = fields.deepCopy();
        body.remove("kind");
        if (kind != Kind.JOB) {
            body.remove("name");
        }
        for (String name : WireField.momentsOf(kind.request())) {
            body.path(name).stringValueOpt().ifPresent(text -> body.put(name, Moments.inLocalZone(text)));
        }
        return body;
    }

    /** Names the line of the field, or of the nearest one around it if it is missing. */
    public CommandException refusal(@Nullable String field, String complaint) {
        String path = field == null ? "" : field;
        while (!path.isEmpty() && !lines.containsKey(path)) {
            path = path.substring(0, Math.max(0, Math.max(path.lastIndexOf('.'), path.lastIndexOf('['))));
        }
        return CommandException.badFile(file, atLine(lines.getOrDefault(path, 1), complaint));
    }

    static BadInputException atLine(int line, String complaint) {
        return new BadInputException("line " + line + ": " + complaint);
    }

    static String child(String path, String name) {
        return path.isEmpty() ? name : path + "." + name;
    }
}
