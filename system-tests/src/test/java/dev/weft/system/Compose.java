package dev.weft.system;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.json.Json;
import dev.weft.stack.servers.ReservedPort;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.yaml.snakeyaml.Yaml;
import tools.jackson.databind.JsonNode;

/**
 * docker-compose.yml without an engine: each service is a process with the environment that the file gives it. Only what
 * containers would provide is swapped: a name and port for a port on loopback, and a volume for a folder.
 */
final class Compose implements AutoCloseable {
    private static final String LOOPBACK = ReservedPort.LOOPBACK;
    private static final Pattern VARIABLE = Pattern.compile("\\$\\{(\\w+):-([^}]*)}");

    private final JsonNode services;
    private final Path folder;
    private final Map<String, String> addresses = new HashMap<>();
    private final Map<String, ReservedPort> ports = new HashMap<>();
    /** The user that the file has PostgreSQL create, and the one that the test's server has. */
    private final Map<String, String> login;

    private final List<Jvm> started = new ArrayList<>();

    Compose(Path folder, Servers servers, Map<String, String> userVariables) throws IOException, InterruptedException {
        this.folder = folder;

        services = read("docker-compose.yml", userVariables).get("services");
        addresses.put("kafka:9092", servers.kafka());
        JsonNode postgres = services.at("/postgres/environment");
        addresses.put(
                "jdbc:postgresql://postgres:5432/" + postgres.get("POSTGRES_DB").asString(), servers.url());
        for (String name : weftServices()) {
            ports.put(name, ReservedPort.any());
            addresses.put(name + ":" + innerPort(name), ports.get(name).address());
        }
        login = Map.of(postgres.get("POSTGRES_USER").asString(), servers.user());
        makeKeys();
        // The test's servers were there first, and have logins of their own.
        replaceKey("/run/keys/database/password", servers.password());
        replaceKey("/run/keys/kafka/client.properties", servers.kafkaLogin());
    }

    /** A YAML file of the repository, with variables filled in as Compose does it. */
    static JsonNode read(String file, Map<String, String> variables) throws IOException {
        String text = VARIABLE.matcher(Files.readString(Jvm.ROOT.resolve(file)))
                .replaceAll(found -> Matcher.quoteReplacement(variables.getOrDefault(found.group(1), found.group(2))));
        return Json.MAPPER.valueToTree(new Yaml().<Object>load(text));
    }

    List<String> weftServices() {
        return services.propertyNames().stream()
                .filter(name -> services.get(name).has("build"))
                .toList();
    }

    private String innerPort(String service) {
        return services.get(service).at("/environment/SERVER_PORT").asString();
    }

    private void makeKeys() throws IOException, InterruptedException {
        var command = new ArrayList<String>();
        for (String part : List.of("entrypoint", "command")) {
            services.get("keys").get(part).forEach(word -> command.add(local("keys", word.asString())));
        }
        assertThat(new ProcessBuilder(command).start().waitFor()).isZero();
    }

    private void replaceKey(String path, String text) throws IOException {
        Path file = mounted("keys", Path.of(path));
        Files.delete(file);
        Files.writeString(file, text);
    }

    /** Where a path or an address, as the service's container would see it, is here. */
    String local(String service, String value) {
        if (value.equals("0.0.0.0") || services.has(value)) {
            return LOOPBACK;
        } else if (value.startsWith("/")) {
            return mounted(service, Path.of(value)).toString();
        }
        String address = value.replaceFirst("^http://", "");
        if (address.contains(":")) {
            assertThat(addresses).as("the addresses in the project's network").containsKey(address);
        }
        return value.replace(address, addresses.getOrDefault(address, address));
    }

    private Path mounted(String service, Path path) {
        for (JsonNode volume : services.get(service).path("volumes")) {
            String[] mount = volume.asString().split(":", -1);
            if (path.startsWith(mount[1])) {
                Path source = mount[0].startsWith(".") ? Jvm.ROOT.resolve(mount[0]) : volume(mount[0]);
                return source.resolve(Path.of(mount[1]).relativize(path));
            }
        }
        throw new AssertionError(service + " has no volume for " + path);
    }

    private Path volume(String name) {
        try {
            return Files.createDirectories(folder.resolve("volumes").resolve(name));
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    /** Starts the jar that the service's image would hold. */
    Jvm start(String service, String... arguments) throws IOException {
        return start(List.of(), service, arguments);
    }

    /** Through a {@code launcher} that becomes the JVM. */
    Jvm start(List<String> launcher, String service, String... arguments) throws IOException {
        Map<String, String> environment = new HashMap<>();
        services.get(service)
                .get("environment")
                .forEachEntry((name, value) -> environment.put(name, local(service, value.asString())));
        environment.computeIfPresent("WEFT_DATABASE_USER", (name, user) -> login.getOrDefault(user, user));
        environment.put("SERVER_PORT", Integer.toString(ports.get(service).number()));
        Path built = Jvm.ROOT
                .resolve(services.get(service).at("/build/args/MODULE").asString())
                .resolve("target");
        try (DirectoryStream<Path> jars = Files.newDirectoryStream(built, "*-exec.jar")) {
            var command = new ArrayList<>(launcher);
            command.addAll(Jvm.command(jars.iterator().next()));
            command.addAll(List.of(arguments));
            Jvm process = Jvm.run(command, folder, environment);
            started.add(process);
            return process;
        }
    }

    URI url(String service) {
        return URI.create("http://" + ports.get(service).address());
    }

    /** The path that the service's health check asks its own port for. */
    String healthPath(String service) {
        JsonNode words = services.get(service).at("/healthcheck/test");
        URI checked = URI.create(words.get(words.size() - 1).asString());
        assertThat(checked).hasAuthority(LOOPBACK + ":" + innerPort(service));
        return checked.getPath();
    }

    @Override
    public void close() throws IOException {
        started.forEach(Jvm::kill);
        for (ReservedPort port : ports.values()) {
            port.close();
        }
    }
}
