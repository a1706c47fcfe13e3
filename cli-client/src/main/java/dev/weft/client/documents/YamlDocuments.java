package dev.weft.client.documents;

import dev.weft.contracts.input.BadInputException;
import java.io.ByteArrayInputStream;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.composer.Composer;
import org.yaml.snakeyaml.error.Mark;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeId;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;
import org.yaml.snakeyaml.parser.ParserImpl;
import org.yaml.snakeyaml.reader.StreamReader;
import org.yaml.snakeyaml.reader.UnicodeReader;
import org.yaml.snakeyaml.resolver.Resolver;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** Reads YAML documents, each a mapping or a list of them. Only SnakeYAML's syntax tree is used, so no tag makes an object. */
final class YamlDocuments {
    private static final int MAX_DEPTH = 16;

    /** Counts what an alias stands for each time, so that a small file cannot unfold into a huge one. */
    private static final int MAX_UNFOLDED_CHARS = 4 << 20;

    private static final String MERGE_KEY = "<<";
    private static final Tag UNTAGGED = new Tag("untagged");

    private long unfoldedChars;
    private Map<String, Integer> lines = new HashMap<>();

    private YamlDocuments() {}

    static List<Document> parse(Path file, byte[] bytes) {
        var reader = new YamlDocuments();
        List<Document> documents = new ArrayList<>();
        try {
            Composer composer = composer(bytes);
            while (composer.checkNode()) {
                Node root = composer.getNode();
                if (!(root instanceof ScalarNode blank && blank.getValue().isEmpty())) {
                    itemsOf(root).forEach(item -> documents.add(reader.document(file, item)));
                }
            }
        } catch (MarkedYAMLException broken) {
            throw explain(broken);
        } catch (YAMLException broken) {
            throw new BadInputException(
                    broken.getCause() instanceof CharacterCodingException
                            ? "not valid UTF-8: save it in that encoding"
                            : "not valid YAML: " + broken.getMessage());
        }
        return documents;
    }

    private static Composer composer(byte[] bytes) {
        var options = new LoaderOptions();
        options.setMaxAliasesForCollections(Integer.MAX_VALUE);
        var noGuesses = new Resolver() {
            @Override
            public Tag resolve(NodeId kind, String value, boolean implicit) {
                return UNTAGGED;
            }
        };
        var text = new StreamReader(new UnicodeReader(new ByteArrayInputStream(bytes)));
        return new Composer(new ParserImpl(text, options), noGuesses, options);
    }

    /** An open quote or bracket is noticed only far below, so the place where it began is named too. */
    private static BadInputException explain(MarkedYAMLException broken) {
        Mark start = broken.getContextMark();
        String context = start == null || broken.getContext() == null
                ? ""
                : " (" + broken.getContext() + " from line " + (start.getLine() + 1) + ")";
        return Document.atLine(
                broken.getProblemMark().getLine() + 1, "not valid YAML: " + broken.getProblem() + context);
    }

    private Document document(Path file, Node root) {
        lines = new HashMap<>();
        if (!(root instanceof MappingNode)) {
            throw refusal(root, "a document must consist of fields, such as 'command: [nvidia-smi]'");
        }
        return new Document(file, (ObjectNode) value(root, "", 0), lines);
    }

    private JsonNode value(Node node, String path, int depth) {
        admit(node, path, depth);
        lines.putIfAbsent(path, lineOf(node));
        if (node instanceof ScalarNode scalar) {
            return scalar.isPlain() && scalar.getTag().equals(UNTAGGED)
                    ? Scalars.typed(scalar.getValue(), path)
                    : JsonNodeFactory.instance.stringNode(scalar.getValue());
        }
        if (node instanceof SequenceNode sequence) {
            ArrayNode items = JsonNodeFactory.instance.arrayNode();
            sequence.getValue().forEach(item -> items.add(value(item, path + "[" + items.size() + "]", depth + 1)));
            return items;
        }
        ObjectNode fields = JsonNodeFactory.instance.objectNode();
        fill(fields, (MappingNode) node, path, depth);
        return fields;
    }

    /** Adds the fields that are not there yet: first the mapping's own, and then those that it merges. */
    private void fill(ObjectNode fields, MappingNode mapping, String path, int depth) {
        Set<String> names = new HashSet<>();
        List<Node> merged = List.of();
        for (NodeTuple entry : mapping.getValue()) {
            if (!(entry.getKeyNode() instanceof ScalarNode key)) {
                throw refusal(entry.getKeyNode(), "a field's name must be text; quote a value that begins with {");
            }
            String field = Document.child(path, key.getValue());
            admit(key, field, depth);
            if (!names.add(key.getValue())) {
                throw refusal(key, field + " is given twice; a line of --- must stand between two documents");
            } else if (key.isPlain() && key.getValue().equals(MERGE_KEY)) {
                merged = itemsOf(entry.getValueNode());
            } else if (!fields.has(key.getValue())) {
                lines.put(field, lineOf(key));
                fields.set(key.getValue(), value(entry.getValueNode(), field, depth + 1));
            }
        }
        for (Node source : merged) {
            admit(source, path, depth + 1);
            if (!(source instanceof MappingNode more)) {
                throw refusal(source, MERGE_KEY + " must name a mapping, such as *defaults");
            }
            fill(fields, more, path, depth + 1);
        }
    }

    private void admit(Node node, String path, int depth) {
        unfoldedChars += 1
                + path.length()
                + (node instanceof ScalarNode scalar ? scalar.getValue().length() : 0);
        if (unfoldedChars > MAX_UNFOLDED_CHARS) {
            throw refusal(
                    node, "with its aliases unfolded, the file is larger than " + (MAX_UNFOLDED_CHARS >> 20) + " MiB");
        }
        if (depth > MAX_DEPTH) {
            throw refusal(node, "it nests more than " + MAX_DEPTH + " deep, or an alias holds itself");
        }
        if (!node.getTag().equals(UNTAGGED) && !node.getTag().equals(Tag.STR)) {
            throw refusal(
                    node,
                    (path.isEmpty() ? "the document" : path)
                            + " has a type tag, which is not allowed; quote text that begins with !");
        }
    }

    private static List<Node> itemsOf(Node oneOrMany) {
        return oneOrMany instanceof SequenceNode many ? many.getValue() : List.of(oneOrMany);
    }

    private static BadInputException refusal(Node node, String complaint) {
        return Document.atLine(lineOf(node), complaint);
    }

    private static int lineOf(Node node) {
        return node.getStartMark().getLine() + 1;
    }
}
