package dev.weft.client.documents;

import dev.weft.client.console.CommandException;
import dev.weft.contracts.input.BadInputException;
import dev.weft.contracts.input.InputFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.node.ObjectNode;

/** Reads documents from files. The path {@code -} is standard input. */
public final class Documents {
    /** Above the API's own limit, which counts a document as it is sent: in UTF-8, without indentation. */
    private static final int MAX_MEBIBYTES = 1;

    private static final Pattern JSON_NAME = Pattern.compile("(?i).*\\.json");
    private static final Pattern YAML_NAME = Pattern.compile("(?i).*\\.ya?ml");

    private Documents() {}

    /** Those of a file, or of a folder's own YAML and JSON files in the order of their names. */
    public static List<Document> in(Path place) {
        boolean isFolder = !place.toString().equals("-") && Files.isDirectory(place);
        List<Document> found = (isFolder ? filesIn(place) : List.of(place))
                .stream().flatMap(file -> read(file).stream()).toList();
        if (found.isEmpty()) {
            throw refusal(place, isFolder ? "no .yaml, .yml or .json file in it describes anything" : "it is empty");
        }
        return found;
    }

    /** The API's body from a file that must describe one thing, of this kind. */
    public static ObjectNode only(Path file, Kind kind) {
        List<Document> found = read(file);
        if (found.size() != 1) {
            throw refusal(
                    file,
                    found.isEmpty()
                            ? "it is empty"
                            : "it holds " + found.size() + " documents: use 'weft apply' for several");
        }
        Document document = found.get(0);
        if (document.kindOr(kind) != kind) {
            throw document.refusal(
                    "kind",
                    "kind is " + document.kind().wireName() + ", not " + kind.wireName() + ": use 'weft apply'");
        }
        return document.body(kind);
    }

    private static List<Document> read(Path file) {
        try {
            byte[] bytes = InputFile.read(file, MAX_MEBIBYTES);
            boolean isJson = isNamed(file, JSON_NAME) || (!isNamed(file, YAML_NAME) && opensWithBracket(bytes));
            return isJson ? JsonDocuments.parse(file, bytes) : YamlDocuments.parse(file, bytes);
        } catch (BadInputException refusal) {
            throw CommandException.badFile(file, refusal);
        }
    }

    /** Hidden files are left out, since editors keep their copies in them. */
    private static List<Path> filesIn(Path folder) {
        try (Stream<Path> entries = Files.list(folder)) {
            return entries.filter(file -> isNamed(file, JSON_NAME) || isNamed(file, YAML_NAME))
                    .filter(file -> !file.getFileName().toString().startsWith(".") && !Files.isDirectory(file))
                    .sorted()
                    .toList();
        } catch (IOException failure) {
            throw refusal(folder, "the folder cannot be read");
        }
    }

    private static boolean isNamed(Path file, Pattern name) {
        return name.matcher(file.toString()).matches();
    }

    /** As signed bytes, white space, byte-order marks and UTF-16's zeros are all at most a space. */
    private static boolean opensWithBracket(byte[] bytes) {
        for (byte first : bytes) {
            if (first > ' ') {
                return first == '{' || first == '[';
            }
        }
        return false;
    }

    private static CommandException refusal(Path place, String complaint) {
        return CommandException.badFile(place, new BadInputException(complaint));
    }
}
