package dev.weft.client.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.client.command.ScriptedStack;
import dev.weft.contracts.jobs.JobRequest;
import dev.weft.contracts.json.Json;
import dev.weft.contracts.schema.WireField;
import dev.weft.contracts.schema.WireType;
import dev.weft.contracts.services.ServiceRequest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** A field of a job or a service needs a command-line option and a place in the Python client's types. */
class FieldCoverageTest {
    /** Any other field's option is its name in the usual spelling: --time-limit, or --checkpoint-signal within an object. */
    private static final Map<String, String> OTHER_OPTIONS = Map.of(
            "labels", "--label",
            "features", "--feature",
            "mounts", "--mount",
            "checkpoint.mode", "--checkpoint",
            "array.count", "--count",
            "array.maxRunning", "--max-running",
            "requestsPerSecondPerReplica", "--requests-per-second",
            "concurrencyPerReplica", "--concurrency");

    private static final Pattern PYTHON_CLASS = Pattern.compile("(?m)^class (\\w+)\\((.*)\\):\\n((?: {4}.*\\n|\\n)*)");
    private static final Pattern PYTHON_CALL = Pattern.compile("(?m)^(\\w+) = TypedDict\\(()(.*)");
    private static final Pattern PYTHON_KEY = Pattern.compile("(?m)(?:^ {4}|[{ ]\")(\\w+)\"?: (.*)");

    @RegisterExtension
    final ScriptedStack stack = new ScriptedStack();

    static Stream<Arguments> fields() {
        return Stream.concat(
                leaves(JobRequest.class, "").map(leaf -> Arguments.of("submit", leaf.getKey(), leaf.getValue())),
                leaves(ServiceRequest.class, "")
                        .map(leaf -> Arguments.of("service put s", leaf.getKey(), leaf.getValue())));
    }

    @ParameterizedTest(name = "{0}: {1}")
    @MethodSource("fields")
    void aFieldHasAnOptionThatReachesTheRequest(String command, String path, WireType type) {
        List<String> words = new ArrayList<>(List.of(command.split(" ", -1)));
        if (!path.equals("command")) {
            String option = OTHER_OPTIONS.getOrDefault(
                    path, "--" + path.replaceAll("\\.|(?=[A-Z])", "-").toLowerCase(Locale.ROOT));
            words.add(type.raw() == Boolean.class ? option : option + (type.raw() == Map.class ? "=a=1" : "=1"));
        }
        words.addAll(List.of("--", "true"));

        ScriptedStack.Run run = stack.replies(ScriptedStack.job("j1", "queued")).weft(words.toArray(String[]::new));

        assertThat(stack.requests).as(run.err()).isNotEmpty();
        assertThat(Json.MAPPER
                        .readTree(stack.requests.get(0).body())
                        .at("/" + path.replace('.', '/'))
                        .isMissingNode())
                .as("%s is missing in the request", path)
                .isFalse();
    }

    @Test
    void thePythonTypesHaveTheSameFields() throws IOException {
        String source = Files.readString(Path.of("../clients/python/src/weft/_specs.py"));
        Map<String, Map<String, String>> types = new HashMap<>();
        Stream.concat(
                        PYTHON_CALL.matcher(source).results(),
                        PYTHON_CLASS.matcher(source).results())
                .forEach(type -> {
                    Map<String, String> keys = new HashMap<>();
                    Stream.of(type.group(2).split(", ", -1))
                            .forEach(base -> keys.putAll(types.getOrDefault(base, Map.of())));
                    PYTHON_KEY.matcher(type.group(3)).results().forEach(key -> keys.put(key.group(1), key.group(2)));
                    types.put(type.group(1), keys);
                });

        assertSameFields(JobRequest.class, types.get("JobSpec"), types);
        assertSameFields(ServiceRequest.class, types.get("ServiceSpec"), types);
    }

    private static void assertSameFields(
            Class<?> record, Map<String, String> python, Map<String, Map<String, String>> types) {
        List<WireField> fields = WireField.allOf(record);
        assertThat(python.keySet())
                .as(record.getSimpleName())
                .containsExactlyInAnyOrderElementsOf(
                        fields.stream().map(WireField::name).toList());
        for (WireField field : fields) {
            WireType type = field.type().raw() == List.class ? field.type().element() : field.type();
            String annotation = python.get(field.name());
            if (type.raw().isRecord()) {
                assertSameFields(type.raw(), types.get(annotation.replaceAll(".*?([A-Z]\\w+).*", "$1")), types);
            } else if (type.raw().isEnum()) {
                assertThat(annotation)
                        .contains(field.choices().stream()
                                .map(choice -> '"' + choice + '"')
                                .toList());
            }
        }
    }

    /** The paths that have an option each: an object's fields do, unless a number may stand for it. */
    private static Stream<Map.Entry<String, WireType>> leaves(Class<?> record, String prefix) {
        return WireField.allOf(record).stream()
                .flatMap(field -> field.type().raw().isRecord() && !field.type().acceptsNumber()
                        ? leaves(field.type().raw(), prefix + field.name() + ".")
                        : Stream.of(Map.entry(prefix + field.name(), field.type())));
    }
}
