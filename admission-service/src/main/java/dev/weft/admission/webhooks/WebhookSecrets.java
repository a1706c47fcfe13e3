package dev.weft.admission.webhooks;

import static java.util.Objects.requireNonNullElseGet;

import dev.weft.admission.secrets.SecretCipher;
import dev.weft.contracts.sharing.WebhookSecret;
import java.security.SecureRandom;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Component;

/** The secrets with which the queues' events are signed, stored encrypted. */
@Component
class WebhookSecrets {
    /** How long a replaced secret signs beside the new one, so that the receiver can change over without a failure. */
    private static final Duration OVERLAP = Duration.ofHours(24);

    private static final int KEY_BYTES = 32;

    private final JdbcTemplate jdbc;
    private final SecretCipher cipher;
    private final SecureRandom random = new SecureRandom();

    /** @param previous null once it no longer signs */
    record Stored(String current, @Nullable String previous, Instant createdAt) {
        List<String> signing() {
            return previous == null ? List.of(current) : List.of(current, previous);
        }

        WebhookSecret view() {
            return new WebhookSecret(current, previous == null ? null : createdAt.plus(OVERLAP));
        }
    }

    WebhookSecrets(JdbcTemplate jdbc, SecretCipher cipher) {
        this.jdbc = jdbc;
        this.cipher = cipher;
    }

    /** Empty if the queue has none, or if it was stored under another key. */
    Optional<Stored> find(String queue) {
        return jdbc
                .query(
                        "select sealed, sealed_previous, created_at from webhook_secret where queue = ?",
                        (row, number) -> open(
                                queue,
                                row.getBytes(1),
                                row.getBytes(2),
                                row.getTimestamp(3).toInstant()),
                        queue)
                .stream()
                .flatMap(Optional::stream)
                .findFirst();
    }

    private Optional<Stored> open(String queue, byte[] current, byte @Nullable [] previous, Instant createdAt) {
        Optional<String> stillSigning = Optional.ofNullable(previous)
                .filter(bytes -> Instant.now().isBefore(createdAt.plus(OVERLAP)))
                .flatMap(bytes -> cipher.decrypt(bytes, label(queue)));
        return cipher.decrypt(current, label(queue))
                .map(secret -> new Stored(secret, stillSigning.orElse(null), createdAt));
    }

    /** Makes a secret for a queue that has none that can be read. */
    void ensure(String queue) {
        if (find(queue).isEmpty()) {
            replace(queue, null);
        }
    }

    /** Giving the current secret again changes nothing, so a repeated call does not end the overlap. */
    void replace(String queue, @Nullable String given) {
        String secret = requireNonNullElseGet(given, this::generate);
        if (find(queue).filter(stored -> stored.current().equals(secret)).isEmpty()) {
            jdbc.update("""
                    insert into webhook_secret (queue, sealed) values (?, ?) on conflict (queue) do update
                    set sealed = excluded.sealed, sealed_previous = webhook_secret.sealed, created_at = now()""", queue, cipher.encrypt(secret, label(queue)));
        }
    }

    private String generate() {
        byte[] key = new byte[KEY_BYTES];
        random.nextBytes(key);
        return WebhookSecret.PREFIX + Base64.getEncoder().encodeToString(key);
    }

    private static String label(String queue) {
        return "webhook secret of " + queue;
    }
}
