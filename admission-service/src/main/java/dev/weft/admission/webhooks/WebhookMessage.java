package dev.weft.admission.webhooks;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weft.contracts.jobs.JobEvent;
import dev.weft.contracts.json.Json;
import dev.weft.contracts.sharing.WebhookSecret;
import java.security.GeneralSecurityException;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/**
 * An event in the form of Standard Webhooks.
 *
 * @param id the same in every attempt to deliver it
 */
record WebhookMessage(long eventId, String id, String payload) {
    private static final String ALGORITHM = "HmacSHA256";

    record Payload(String type, Instant timestamp, JobEvent data) {}

    static String payloadOf(JobEvent event) {
        String type = event.changesState() ? event.state().wireName() : "warning";
        return Json.write(new Payload("job." + type, event.at(), event));
    }

    /** The headers of an attempt at {@code now}, with a signature by each of the secrets. */
    Map<String, String> headers(List<String> secrets, Instant now) {
        String timestamp = Long.toString(now.getEpochSecond());
        byte[] signed = String.join(".", id, timestamp, payload).getBytes(UTF_8);
        return Map.of(
                "webhook-id", id,
                "webhook-timestamp", timestamp,
                "webhook-signature",
                        secrets.stream()
                                .map(secret -> signature(secret, signed))
                                .collect(Collectors.joining(" ")));
    }

    private static String signature(String secret, byte[] signed) {
        try {
            Mac mac = Mac.getInstance(ALGORITHM);
            mac.init(new SecretKeySpec(
                    Base64.getDecoder().decode(secret.substring(WebhookSecret.PREFIX.length())), ALGORITHM));
            return "v1," + Base64.getEncoder().encodeToString(mac.doFinal(signed));
        } catch (GeneralSecurityException impossible) {
            throw new IllegalStateException(impossible);
        }
    }
}
