package dev.weft.client.documents;

import dev.weft.contracts.input.BadInputException;
import dev.weft.contracts.input.InputJson;
import dev.weft.contracts.json.Json;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Reads one JSON object, or an array of them. */
final class JsonDocuments {
    private JsonDocuments() {}

    static List<Document> parse(Path file, byte[] bytes) {
        JsonNode root = InputJson.parse(bytes);
        List<Document> documents = new ArrayList<>();
        // A tree knows no lines, so the text, which is now known to be sound, is read again for them.
        try (JsonParser tokens = Json.MAPPER.createParser(bytes)) {
            if (root.isArray()) {
                tokens.nextToken();
            }
            for (JsonNode item : root.isArray() ? root : List.of(root)) {
                if (!(item instanceof ObjectNode fields)) {
                    throw new BadInputException(
                            "it must hold one JSON object, such as {\"command\": [\"nvidia-smi\"]}, or an array of them");
                }
                Map<String, Integer> lines = new HashMap<>();
                tokens.nextToken();
                locate(tokens, "", lines);
                documents.add(new Document(file, fields, lines));
            }
        }
        return documents;
    }

    /** Starts on a value's first token, and ends on its last. */
    private static void locate(JsonParser tokens, String path, Map<String, Integer> lines) {
        lines.put(path, tokens.currentTokenLocation().getLineNr());
        if (tokens.currentToken() == JsonToken.START_OBJECT) {
            for (String name = tokens.nextName(); name != null; name = tokens.nextName()) {
                tokens.nextToken();
                locate(tokens, Document.child(path, name), lines);
            }
        } else if (tokens.currentToken() == JsonToken.START_ARRAY) {
            for (int index = 0; tokens.nextToken() != JsonToken.END_ARRAY; index++) {
                locate(tokens, path + "[" + index + "]", lines);
            }
        }
    }
}
