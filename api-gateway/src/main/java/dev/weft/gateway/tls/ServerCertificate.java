package dev.weft.gateway.tls;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import dev.weft.contracts.access.PublicKeyPin;
import dev.weft.contracts.input.BadInputException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.Signature;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.List;
import java.util.function.Function;
import org.springframework.boot.ssl.pem.PemContent;

/** A server's certificate, with those of its issuers, and its private key. */
public record ServerCertificate(List<X509Certificate> chain, PrivateKey key) {
    /** A key store wants one, though this one is never written. */
    public static final String STORE_PASSWORD = "in-memory";

    /** Reads PEM files. Throws {@link BadInputException} for a pair that no client would accept. */
    public static ServerCertificate read(Path certificateFile, Path keyFile) {
        var identity = new ServerCertificate(
                read(certificateFile, PemContent::getCertificates, "certificate"),
                read(keyFile, pem -> requireNonNull(pem.getPrivateKey()), "private key without a passphrase"));
        if (!identity.keyFits()) {
            throw new BadInputException(keyFile + " is not the key of the first certificate in " + certificateFile);
        }
        X509Certificate own = identity.chain().get(0);
        if (own.getNotAfter().toInstant().isBefore(Instant.now())) {
            throw new BadInputException(
                    certificateFile + " expired at " + own.getNotAfter().toInstant());
        }
        return identity;
    }

    public PublicKeyPin pin() {
        return PublicKeyPin.of(chain.get(0));
    }

    public KeyStore store() {
        try {
            KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
            store.load(null, null);
            store.setKeyEntry("weft", key, STORE_PASSWORD.toCharArray(), chain.toArray(X509Certificate[]::new));
            return store;
        } catch (GeneralSecurityException | IOException unordered) {
            throw new BadInputException("each certificate must be followed by its issuer's: " + unordered.getMessage());
        }
    }

    private static <T> T read(Path file, Function<PemContent, T> part, String what) {
        try {
            return part.apply(requireNonNull(PemContent.of(Files.readString(file, ISO_8859_1))));
        } catch (IOException unreadable) {
            throw new BadInputException("cannot read " + file);
        } catch (IllegalStateException | IllegalArgumentException malformed) {
            throw new BadInputException(file + " holds no PEM " + what);
        }
    }

    private boolean keyFits() {
        try {
            Signature signature = Signature.getInstance(
                    switch (key.getAlgorithm()) {
                        case "RSA" -> "SHA256withRSA";
                        case "EC" -> "SHA256withECDSA";
                        default -> key.getAlgorithm();
                    });
            signature.initSign(key);
            byte[] signed = signature.sign();
            signature.initVerify(chain.get(0).getPublicKey());
            return signature.verify(signed);
        } catch (GeneralSecurityException ofAnotherKind) {
            return false;
        }
    }

    @Override
    public String toString() {
        return chain.get(0).getSubjectX500Principal().getName();
    }
}
