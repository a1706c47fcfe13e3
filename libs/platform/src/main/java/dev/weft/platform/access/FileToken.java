package dev.weft.platform.access;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weft.contracts.access.PublicKeyPin;
import dev.weft.contracts.access.Sha256;
import dev.weft.contracts.input.StrictText;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;

/** A token that is in a file, and so works before any has been issued: the admin's, Prometheus's or the services'. */
public final class FileToken {
    private static final int MAX_FILE_BYTES = 4096;
    private static final Pattern FITS_A_HEADER = Pattern.compile("\\p{Graph}+");

    private static final Pattern BEARER = Pattern.compile("Bearer +(\\S+)", Pattern.CASE_INSENSITIVE);

    private final String secret;
    private final String withPin;

    private FileToken(String secret) {
        this.secret = PublicKeyPin.strip(secret);
        this.withPin = secret;
    }

    public static FileToken readFrom(String setting, @Nullable String file) {
        if (file == null || file.isBlank()) {
            throw unusable(setting, file, "Set it to the file that holds the token.");
        }
        String token = contents(setting, file).strip();
        if (token.isEmpty()) {
            throw unusable(setting, file, "The file is empty.");
        }
        if (!FITS_A_HEADER.matcher(token).matches()) {
            throw unusable(setting, file, "The file must hold one word of ASCII characters.");
        }
        return new FileToken(token);
    }

    /** Takes a time that depends only on the length of what was offered. */
    public boolean matches(String offered) {
        return MessageDigest.isEqual(PublicKeyPin.strip(offered).getBytes(UTF_8), secret.getBytes(UTF_8));
    }

    /** Whether the value of an Authorization header carries this token. */
    public boolean isIn(@Nullable String authorization) {
        return bearer(authorization).filter(this::matches).isPresent();
    }

    /** The value of an Authorization header. */
    public String authorization() {
        return "Bearer " + secret;
    }

    /** The whole token, including the {@link PublicKeyPin} by which a client recognises the gateway. */
    public String withPin() {
        return withPin;
    }

    /** The token in the value of an Authorization header. */
    public static Optional<String> bearer(@Nullable String authorization) {
        return Optional.ofNullable(authorization)
                .map(BEARER::matcher)
                .filter(Matcher::matches)
                .map(found -> found.group(1));
    }

    /** A token from which this one cannot be told. */
    FileToken derive(String purpose) {
        return new FileToken(Sha256.hex((purpose + ":" + secret).getBytes(UTF_8)));
    }

    private static String contents(String setting, String file) {
        try (InputStream in = Files.newInputStream(Path.of(file))) {
            byte[] bytes = in.readNBytes(MAX_FILE_BYTES + 1);
            if (bytes.length > MAX_FILE_BYTES) {
                throw unusable(setting, file, "The file is longer than " + MAX_FILE_BYTES + " bytes.");
            }
            return decode(bytes);
        } catch (CharacterCodingException malformed) {
            throw unusable(setting, file, "The file must hold one word of ASCII characters.");
        } catch (IOException unreadable) {
            throw unusable(setting, file, "The file cannot be read: " + unreadable);
        }
    }

    /** A file that was saved twice, or pasted together from two, can hold further byte-order marks. */
    static String decode(byte[] bytes) throws CharacterCodingException {
        return StrictText.decode(bytes).replace("\uFEFF", "");
    }

    /** Spring Boot reports this exception in a few lines, without a stack trace. */
    private static RuntimeException unusable(String setting, @Nullable String file, String why) {
        return new InvalidConfigurationPropertyValueException(setting, file, why);
    }
}
