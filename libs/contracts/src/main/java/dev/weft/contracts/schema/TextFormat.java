package dev.weft.contracts.schema;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weft.contracts.json.ByteSizes;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The kinds of string that requests hold, each with its greatest length and its rule. */
public enum TextFormat {
    /** One visible line that names something. */
    NAME(128),
    /** A name that is part of URLs: that of a queue, a pool or a secret. */
    IDENTIFIER(128),
    SECRET_NAME(128),
    USER_NAME(128),
    LINE(1024),
    TEXT(1024),
    /** Linux takes no argument or variable above 128 KiB, and a character can take three bytes. */
    ARGUMENT(40_000),
    VARIABLE_NAME(1024),
    VARIABLE_VALUE(40_000),
    /** Its limit counts bytes of UTF-8, and stays below the 128 KiB that Linux allows a variable. */
    SECRET_VALUE(64 * 1024),
    IMAGE(512),
    /** A command's first word. */
    PROGRAM(4096),
    ABSOLUTE_PATH(4096),
    /** Absolute or relative. */
    PATH(4096),
    /** The SHA-256 of a bundle's archive. */
    BUNDLE_ID(64),
    /** An absolute path, which is given one spelling so that two can be compared. */
    NORMALIZED_PATH(4096),
    URL_PATH(1024),
    /** An absolute http or https URL, which may hold a credential. */
    HTTP_URL(2048),
    /** A signing key, as Standard Webhooks writes it. */
    WEBHOOK_SECRET(94),
    /** With or without SIG, in any letter case. It is stored as {@code USR1}. */
    SIGNAL(128),
    /** An amount of memory with its unit. */
    MEMORY(32),
    BASE64(128 * 1024);

    public static final Pattern IDENTIFIER_PATTERN = Pattern.compile("[A-Za-z0-9][A-Za-z0-9._-]{0,127}");
    public static final String IDENTIFIER_RULE =
            "at most 128 letters, digits and . _ -, with a letter or a digit first";

    private static final Pattern USER_PATTERN = Pattern.compile("\\w[\\w.@+-]{0,127}");
    private static final Pattern SHA256_PATTERN = Pattern.compile("[0-9a-f]{64}");
    private static final Pattern VARIABLE_PATTERN = Pattern.compile("[A-Za-z_][A-Za-z0-9_]*");
    private static final Pattern RESERVED_VARIABLE =
            Pattern.compile("WEFT_.*|(CUDA|NVIDIA)_VISIBLE_DEVICES|CUDA_DEVICE_ORDER");

    /** A registry, a path in lower case, a tag and a digest, of which only the path is needed. */
    private static final Pattern IMAGE_PATTERN = Pattern.compile("([A-Za-z0-9][A-Za-z0-9.-]*(:\\d{1,5})?/)?"
            + "[a-z0-9][a-z0-9._-]*+(/[a-z0-9][a-z0-9._-]*+)*+"
            + "(:\\w[\\w.-]{0,127})?(@[a-z0-9]+:\\p{XDigit}{32,})?");

    /** A path and a query, in the characters that a URL may carry. */
    private static final Pattern URL_PATH_PATTERN = Pattern.compile("/([\\w.~!$&'()*+,;=:@/?-]|%\\p{XDigit}{2})*+");

    /** Four characters of Base64 hold three bytes. */
    private static final Pattern WEBHOOK_SECRET_PATTERN =
            Pattern.compile("whsec_((_{4}){8,20}(_{4}|_{3}=|_{2}==)?|_{84}_{2}==)".replace("_{", "[A-Za-z0-9+/]{"));

    private static final int MAX_PORT = 65_535;

    /** Those that a program can catch and that are commonly used to ask something of it. */
    private static final List<String> SIGNALS = List.of("USR1", "USR2", "HUP", "INT", "QUIT", "TERM", "ALRM", "URG");

    private final int maxChars;

    TextFormat(int maxChars) {
        this.maxChars = maxChars;
    }

    public int maxChars() {
        return maxChars;
    }

    /** Returns the text as it is stored, or refuses it. */
    public String read(JsonField field) {
        return switch (this) {
            case NAME, LINE, PROGRAM, PATH -> field.line(maxChars);
            case TEXT, ARGUMENT -> field.text(maxChars);
            case IDENTIFIER -> unquoted(field, IDENTIFIER_PATTERN, IDENTIFIER_RULE);
            case SECRET_NAME -> unquoted(field, IDENTIFIER_PATTERN, "a secret's name: " + IDENTIFIER_RULE);
            case USER_NAME ->
                unquoted(field, USER_PATTERN, "a name of at most 128 ASCII letters, digits and _ . @ + -");
            case VARIABLE_NAME -> variableName(field);
            case VARIABLE_VALUE -> unquoted(field);
            case SECRET_VALUE -> secretValue(field);
            case IMAGE ->
                matching(
                        field,
                        IMAGE_PATTERN,
                        "an image's name in lower case, such as \"trainer:1\" or \"registry.example/team/trainer:1\"");
            case ABSOLUTE_PATH -> absolutePath(field);
            case NORMALIZED_PATH -> normalizedPath(field);
            case URL_PATH -> matching(field, URL_PATH_PATTERN, "a URL's path, such as \"/health\"");
            case HTTP_URL -> httpUrl(field);
            case WEBHOOK_SECRET -> unquoted(field, WEBHOOK_SECRET_PATTERN, "whsec_ and then 24 to 64 bytes in Base64");
            case BUNDLE_ID -> matching(field, SHA256_PATTERN, "a bundle's id: 64 hexadecimal digits in lower case");
            case SIGNAL -> signal(field);
            case MEMORY -> memory(field);
            case BASE64 -> base64(field);
        };
    }

    private String matching(JsonField field, Pattern pattern, String expected) {
        String text = field.text(maxChars);
        if (!pattern.matcher(text).matches()) {
            throw field.mustBe(expected);
        }
        return text;
    }

    /** The refusal does not quote the value, which may be a secret. */
    private String unquoted(JsonField field) {
        if (!field.json().isString()) {
            throw field.invalid("must be a string");
        }
        return field.text(maxChars);
    }

    /** Nor does this one: a user may give the secret itself in place of its name. */
    private static String unquoted(JsonField field, Pattern pattern, String expected) {
        return field.json()
                .stringValueOpt()
                .filter(pattern.asMatchPredicate())
                .orElseThrow(() -> field.invalid("must be " + expected));
    }

    private String httpUrl(JsonField field) {
        return field.json()
                .stringValueOpt()
                .filter(text -> text.length() <= maxChars && isHttpUrl(text))
                .orElseThrow(() ->
                        field.invalid("must be an http:// or https:// URL with a host's name or address, of at most "
                                + maxChars + " ASCII characters and without spaces"));
    }

    private static boolean isHttpUrl(String text) {
        try {
            var url = new URI(text);
            return text.matches("(?i)https?://\\p{Graph}+")
                    && url.getHost() != null
                    && url.getPort() != 0
                    && url.getPort() <= MAX_PORT;
        } catch (URISyntaxException malformed) {
            return false;
        }
    }

    private String secretValue(JsonField field) {
        int bytes = field.json().stringValueOpt().orElse("").getBytes(UTF_8).length;
        if (bytes == 0 || bytes > maxChars) {
            throw field.invalid("must be a string that is not empty, of at most " + maxChars / 1024 + " KiB");
        }
        return field.text(maxChars);
    }

    private String variableName(JsonField field) {
        String name = field.text(maxChars);
        if (!VARIABLE_PATTERN.matcher(name).matches()) {
            throw field.invalid("is not a variable's name: use letters, digits and _, and no digit first");
        }
        if (RESERVED_VARIABLE.matcher(name).matches()) {
            throw field.invalid("is set by Weft, and a job may not change it");
        }
        return name;
    }

    private String absolutePath(JsonField field) {
        String path = field.line(maxChars);
        if (!path.startsWith("/")) {
            throw field.mustBe("an absolute path");
        }
        return path;
    }

    private String normalizedPath(JsonField field) {
        List<String> steps = Stream.of(absolutePath(field).split("/", -1))
                .filter(step -> !step.isEmpty() && !step.equals("."))
                .toList();
        if (steps.contains("..")) {
            throw field.mustBe("a path without ..");
        }
        return "/" + String.join("/", steps);
    }

    private static String signal(JsonField field) {
        String name = field.json()
                .stringValueOpt()
                .orElse("")
                .toUpperCase(Locale.ROOT)
                .replaceFirst("^SIG", "");
        if (!SIGNALS.contains(name)) {
            throw field.mustBe("one of " + String.join(", ", SIGNALS));
        }
        return name;
    }

    /** The least is what a shell and its sandbox need to start. */
    private String memory(JsonField field) {
        return field.json()
                .stringValueOpt()
                .filter(text ->
                        text.length() <= maxChars && ByteSizes.parse(text).orElse(0) >= 16 << 20)
                .orElseThrow(
                        () -> field.mustBe("an amount of at least 16M, with its unit, such as \"512M\" or \"32G\""));
    }

    private String base64(JsonField field) {
        String data = field.text(maxChars);
        try {
            var unused = Base64.getDecoder().decode(data);
            return data;
        } catch (IllegalArgumentException malformed) {
            throw field.invalid("must be Base64");
        }
    }
}
