package dev.weft.executor.disk;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weft.contracts.access.Sha256;
import dev.weft.contracts.json.Json;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collection;
import java.util.List;
import java.util.UUID;

/**
 * Salted hashes of an attempt's secrets, with which its log is masked for as long as it is kept, without storing the
 * secrets.
 */
public record SecretFingerprints(String salt, List<Fingerprint> prints) {
    private static final String FILE = "secret-prints.json";

    /** Masking anything shorter would also hide ordinary text. */
    private static final int MIN_BYTES = 4;

    private static final int MULTIPLIER = 0x9E3779B1;

    /**
     * The fingerprint of one line of a secret.
     *
     * @param hint half of a rolling hash, which rules out nearly every position in a log without computing a digest
     */
    public record Fingerprint(int length, int hint, String digest) {}

    public static SecretFingerprints of(Collection<String> secrets) {
        String salt = UUID.randomUUID().toString();
        return new SecretFingerprints(
                salt,
                secrets.stream()
                        .flatMap(String::lines)
                        .map(line -> line.strip().getBytes(UTF_8))
                        .filter(line -> line.length >= MIN_BYTES)
                        .map(line -> new Fingerprint(line.length, hint(hash(line)), digest(salt, line, 0, line.length)))
                        .toList());
    }

    public static SecretFingerprints readFrom(Path attempt) throws IOException {
        try {
            return Json.read(Files.readString(attempt.resolve(FILE)), SecretFingerprints.class);
        } catch (NoSuchFileException noSecrets) {
            return new SecretFingerprints("", List.of());
        }
    }

    void writeTo(Path attempt) throws IOException {
        if (!prints.isEmpty()) {
            DurableFiles.replace(attempt.resolve(FILE), Json.MAPPER.writeValueAsBytes(this));
        }
    }

    /** How many bytes before and after a range must also be read to find every secret that overlaps it. */
    public int margin() {
        return prints.stream().mapToInt(print -> print.length() - 1).max().orElse(0);
    }

    /** Returns the text with each byte of a secret replaced by "*", so that offsets do not change. */
    public byte[] mask(byte[] text) {
        byte[] masked = text.clone();
        prints.stream().mapToInt(Fingerprint::length).distinct().forEach(length -> mask(text, length, masked));
        return masked;
    }

    private void mask(byte[] text, int length, byte[] masked) {
        BitSet hints = new BitSet();
        prints.stream().filter(print -> print.length() == length).forEach(print -> hints.set(print.hint()));
        int leaving = 1;
        for (int power = 0; power < length; power++) {
            leaving *= MULTIPLIER;
        }
        int hash = 0;
        for (int last = 0; last < text.length; last++) {
            int first = last - length + 1;
            hash = (hash + text[last] - (first > 0 ? text[first - 1] * leaving : 0)) * MULTIPLIER;
            if (first >= 0
                    && hints.get(hint(hash))
                    && prints.contains(new Fingerprint(length, hint(hash), digest(salt, text, first, length)))) {
                Arrays.fill(masked, first, last + 1, (byte) '*');
            }
        }
    }

    private static int hash(byte[] line) {
        int hash = 0;
        for (byte next : line) {
            hash = (hash + next) * MULTIPLIER;
        }
        return hash;
    }

    private static int hint(int hash) {
        return hash >>> Short.SIZE;
    }

    private static String digest(String salt, byte[] text, int from, int length) {
        byte[] prefix = salt.getBytes(UTF_8);
        return Sha256.hex(ByteBuffer.allocate(prefix.length + length)
                .put(prefix)
                .put(text, from, length)
                .array());
    }
}
