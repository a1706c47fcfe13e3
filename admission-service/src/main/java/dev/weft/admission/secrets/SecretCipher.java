package dev.weft.admission.secrets;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weft.contracts.input.BadInputException;
import dev.weft.contracts.input.InputFile;
import dev.weft.platform.web.ApiException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.Arrays;
import java.util.Optional;
import javax.crypto.Cipher;
import javax.crypto.SecretKey;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Component;

/** Encrypts values with AES-256-GCM, under a key that is in a file and not in the database. */
@Component
public class SecretCipher {
    private static final String SETTING = "weft.admission.secrets-key-file";
    private static final int MIN_KEY_CHARS = 32;
    private static final int NONCE_BYTES = 12;
    private static final int TAG_BITS = 128;

    private final SecureRandom random = new SecureRandom();
    private final @Nullable SecretKey key;

    public SecretCipher(@Value("${" + SETTING + ":}") String file) throws GeneralSecurityException {
        key = file.isBlank() ? null : read(file);
    }

    /** {@code label} is authenticated with the value, so that a value moved to another row cannot be opened. */
    public byte[] encrypt(String value, String label) {
        byte[] nonce = new byte[NONCE_BYTES];
        random.nextBytes(nonce);
        try {
            byte[] text = cipher(Cipher.ENCRYPT_MODE, nonce, label).doFinal(value.getBytes(UTF_8));
            return ByteBuffer.allocate(NONCE_BYTES + text.length)
                    .put(nonce)
                    .put(text)
                    .array();
        } catch (GeneralSecurityException impossible) {
            throw new IllegalStateException(impossible);
        }
    }

    /** Empty if it was sealed with another key or label. */
    public Optional<String> decrypt(byte[] sealed, String label) {
        try {
            Cipher cipher = cipher(Cipher.DECRYPT_MODE, Arrays.copyOf(sealed, NONCE_BYTES), label);
            return Optional.of(new String(cipher.doFinal(sealed, NONCE_BYTES, sealed.length - NONCE_BYTES), UTF_8));
        } catch (GeneralSecurityException otherKey) {
            return Optional.empty();
        }
    }

    private Cipher cipher(int mode, byte[] nonce, String label) throws GeneralSecurityException {
        if (key == null) {
            throw new ApiException(
                    HttpStatus.SERVICE_UNAVAILABLE, "no_secrets_key", "secrets need the setting " + SETTING);
        }
        Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
        cipher.init(mode, key, new GCMParameterSpec(TAG_BITS, nonce));
        cipher.updateAAD(label.getBytes(UTF_8));
        return cipher;
    }

    /** Only visible ASCII counts, so that an editor's line ends and byte-order mark do not make another key. */
    private static SecretKey read(String file) throws GeneralSecurityException {
        String text;
        try {
            text = new String(InputFile.read(Path.of(file), 1), ISO_8859_1).replaceAll("\\P{Graph}", "");
        } catch (BadInputException unreadable) {
            throw new InvalidConfigurationPropertyValueException(SETTING, file, unreadable.getMessage());
        }
        if (text.length() < MIN_KEY_CHARS) {
            throw new InvalidConfigurationPropertyValueException(
                    SETTING, file, "The file must hold at least " + MIN_KEY_CHARS + " random characters.");
        }
        return new SecretKeySpec(MessageDigest.getInstance("SHA-256").digest(text.getBytes(UTF_8)), "AES");
    }
}
