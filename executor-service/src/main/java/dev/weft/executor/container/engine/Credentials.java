package dev.weft.executor.container.engine;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weft.contracts.json.Json;
import java.util.Base64;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/** A login to one image's registry. Neither it nor its errors print any part of the secret. */
public final class Credentials {
    private static final Set<String> HUB_NAMES = Set.of("index.docker.io", "registry-1.docker.io");

    private final Map<String, String> fields;

    private Credentials(Map<String, String> fields) {
        this.fields = fields;
    }

    /**
     * Reads {@code user:password} or a Docker {@code config.json}.
     *
     * @throws IllegalArgumentException with a message that continues "the secret NAME ..."
     */
    public static Credentials parse(String secret, ImageName image) {
        String text = secret.replace("\uFEFF", "").strip();
        return text.startsWith("{") ? fromConfig(text, image.registry()) : fromPair(text, image.registry());
    }

    /** A canonical form, equal for every way of writing the same login. It contains the secret. */
    public String identity() {
        return Json.write(new TreeMap<>(fields));
    }

    String header() {
        return Base64.getUrlEncoder().encodeToString(Json.MAPPER.writeValueAsBytes(fields));
    }

    private static Credentials fromConfig(String text, String registry) {
        JsonNode logins;
        try {
            logins = Json.MAPPER.readTree(text).path("auths");
        } catch (JacksonException quotesTheSecret) {
            throw new IllegalArgumentException("starts like a Docker config.json, but is not valid JSON");
        }
        return logins.propertyStream()
                .filter(login -> host(login.getKey()).equals(host(registry)))
                .findFirst()
                .map(login -> fromLogin(login.getValue(), registry))
                .orElseThrow(() -> new IllegalArgumentException("has no entry for " + registry + " under \"auths\""));
    }

    private static Credentials fromLogin(JsonNode login, String registry) {
        Map<String, String> given = Image.strings(login);
        String token = given.getOrDefault("identitytoken", "");
        String encoded = given.getOrDefault("auth", "");
        String password = given.getOrDefault("password", "");
        if (!token.isEmpty()) {
            return new Credentials(Map.of("identitytoken", token, "serveraddress", registry));
        }
        if (!encoded.isEmpty()) {
            return fromPair(decode(encoded), registry);
        }
        if (password.isEmpty()) {
            throw new IllegalArgumentException(
                    "holds no password for " + registry + ", as when Docker keeps it in a credential helper");
        }
        return fromPair(given.getOrDefault("username", "") + ":" + password, registry);
    }

    private static Credentials fromPair(String pair, String registry) {
        int colon = pair.indexOf(':');
        if (colon < 1) {
            throw new IllegalArgumentException("is neither user:password nor a Docker config.json");
        }
        return new Credentials(Map.of(
                "username",
                pair.substring(0, colon),
                "password",
                pair.substring(colon + 1),
                "serveraddress",
                registry));
    }

    private static String decode(String base64) {
        try {
            return new String(Base64.getMimeDecoder().decode(base64), UTF_8).strip();
        } catch (IllegalArgumentException quotesTheSecret) {
            throw new IllegalArgumentException("has an \"auth\" that is not Base64");
        }
    }

    private static String host(String address) {
        String host = address.replaceFirst("^https?://", "").split("/", 2)[0].toLowerCase(Locale.ROOT);
        return HUB_NAMES.contains(host) ? ImageName.DOCKER_HUB : host;
    }
}
