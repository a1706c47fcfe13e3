package dev.weft.contracts.access;

import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.util.Optional;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509ExtendedTrustManager;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether a TLS server is the gateway. It accepts the key that the client's token pins, under any host name,
 * and otherwise a certificate for the right name from a trusted authority. The authorities are those in
 * {@code $WEFT_CA_FILE}, or else the JDK's.
 */
public final class GatewayTrustManager extends X509ExtendedTrustManager {
    private static final String VARIABLE = "WEFT_CA_FILE";

    private final Optional<PublicKeyPin> pin;
    private final @Nullable String authoritiesFile;

    private interface Check {
        void by(X509ExtendedTrustManager authorities) throws CertificateException;
    }

    private GatewayTrustManager(Optional<PublicKeyPin> pin, @Nullable String authoritiesFile) {
        this.pin = pin;
        this.authoritiesFile = authoritiesFile;
    }

    public static SSLContext of(String token) {
        return of(token, System.getenv(VARIABLE));
    }

    public static SSLContext of(String token, @Nullable String authoritiesFile) {
        try {
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(
                    null, new TrustManager[] {new GatewayTrustManager(PublicKeyPin.in(token), authoritiesFile)}, null);
            return context;
        } catch (GeneralSecurityException impossible) {
            throw new IllegalStateException(impossible);
        }
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String kind, Socket socket) throws CertificateException {
        check(chain, authorities -> authorities.checkServerTrusted(chain, kind, socket));
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String kind, SSLEngine engine) throws CertificateException {
        check(chain, authorities -> authorities.checkServerTrusted(chain, kind, engine));
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String kind) throws CertificateException {
        throw new CertificateException("the server's name cannot be checked without its connection");
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String kind, Socket socket) throws CertificateException {
        checkClientTrusted(chain, kind);
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String kind, SSLEngine engine) throws CertificateException {
        checkClientTrusted(chain, kind);
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String kind) throws CertificateException {
        throw new CertificateException("only a client uses this trust");
    }

    @Override
    public X509Certificate[] getAcceptedIssuers() {
        return new X509Certificate[0];
    }

    /**
     * Only the first certificate is compared with the pin, because the handshake proves possession of that key alone.
     */
    private void check(X509Certificate[] chain, Check usual) throws CertificateException {
        if (pin.equals(Optional.of(PublicKeyPin.of(chain[0])))) {
            return;
        }
        X509ExtendedTrustManager authorities = authorities();
        try {
            usual.by(authorities);
        } catch (CertificateException unknown) {
            throw new CertificateException(
                    "the server's certificate is not trusted: "
                            + (pin.isPresent() ? "the token pins another key" : "the token pins no key")
                            + ", and no authority vouches for it under this name. Get a new token, or name the certificate in "
                            + VARIABLE,
                    unknown);
        }
    }

    private X509ExtendedTrustManager authorities() throws CertificateException {
        try {
            var factory = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            factory.init(authoritiesFile == null || authoritiesFile.isBlank() ? null : read(Path.of(authoritiesFile)));
            return (X509ExtendedTrustManager) factory.getTrustManagers()[0];
        } catch (IOException | GeneralSecurityException unusable) {
            throw new CertificateException(VARIABLE + " must name a file of PEM certificates: " + unusable, unusable);
        }
    }

    private static KeyStore read(Path file) throws IOException, GeneralSecurityException {
        KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
        store.load(null, null);
        try (InputStream pem = Files.newInputStream(file)) {
            for (Certificate authority : CertificateFactory.getInstance("X.509").generateCertificates(pem)) {
                store.setCertificateEntry(Integer.toString(store.size()), authority);
            }
        }
        if (store.size() == 0) {
            throw new CertificateException(file + " is empty");
        }
        return store;
    }
}
