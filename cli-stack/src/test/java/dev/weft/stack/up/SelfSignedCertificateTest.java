package dev.weft.stack.up;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import dev.weft.contracts.access.GatewayTrustManager;
import dev.weft.contracts.access.PublicKeyPin;
import dev.weft.gateway.tls.ServerCertificate;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyPairGenerator;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.util.Base64;
import java.util.List;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The certificate that Weft makes, served on loopback, and who trusts it. */
class SelfSignedCertificateTest {
    @TempDir
    static Path folder;

    private static SelfSignedCertificate own;
    private static PublicKeyPin firstPin;
    private static HttpsServer server;

    @BeforeAll
    static void serveACertificateThatWasMadeTwice() throws Exception {
        own = new SelfSignedCertificate(folder.resolve("tls"));
        own.ensureValidFor(List.of("1st-name", "not_a_dns_name"));
        firstPin = ServerCertificate.read(own.certificateFile(), own.keyFile()).pin();
        own.ensureValidFor(List.of("127.0.0.1"));

        var keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
        keys.init(
                ServerCertificate.read(own.certificateFile(), own.keyFile()).store(),
                ServerCertificate.STORE_PASSWORD.toCharArray());
        SSLContext tls = SSLContext.getInstance("TLS");
        tls.init(keys.getKeyManagers(), null, null);
        server = HttpsServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.setHttpsConfigurator(new HttpsConfigurator(tls));
        server.createContext("/", exchange -> {
            exchange.sendResponseHeaders(204, -1);
            exchange.close();
        });
        server.start();
    }

    @AfterAll
    static void stop() {
        server.stop(0);
    }

    @Test
    void aTokenPinnedBeforeTheCertificateWasReissuedTrustsTheServerUnderAnyName() throws IOException {
        assertThat(status("localhost", firstPin.onto("token"), null)).isEqualTo(204);
    }

    @Test
    void aTokenWithAnotherPinOrNoneDoesNotTrustTheServer() {
        assertThatThrownBy(() -> status("127.0.0.1", new PublicKeyPin("0".repeat(64)).onto("token"), null))
                .hasMessageContaining("pins another key");
        assertThatThrownBy(() -> status("127.0.0.1", "token", null)).hasMessageContaining("pins no key");
    }

    @Test
    void theCertificatesFileIsTrustedForTheNamesInIt() throws IOException {
        String file = own.certificateFile().toString();
        assertThat(status("127.0.0.1", "token", file)).isEqualTo(204);
        assertThatThrownBy(() -> status("localhost", "token", file)).hasMessageContaining("under this name");
        assertThatThrownBy(() -> status("127.0.0.1", "token", own.keyFile().toString()))
                .hasMessageContaining("WEFT_CA_FILE must name");
    }

    @Test
    void filesThatAreNoPairAreNamed() throws Exception {
        String stranger = Base64.getMimeEncoder()
                .encodeToString(KeyPairGenerator.getInstance("EC")
                        .generateKeyPair()
                        .getPrivate()
                        .getEncoded());
        Path other = Files.writeString(
                folder.resolve("other.pem"),
                "-----BEGIN PRIVATE KEY-----\r\n" + stranger + "\r\n-----END PRIVATE KEY-----\r\n");

        assertThatThrownBy(() -> ServerCertificate.read(own.certificateFile(), other))
                .hasMessageContaining("other.pem is not the key");
        assertThatThrownBy(() -> ServerCertificate.read(own.keyFile(), own.keyFile()))
                .hasMessageContaining("holds no PEM certificate");
        assertThatThrownBy(() -> ServerCertificate.read(own.certificateFile(), own.certificateFile()))
                .hasMessageContaining("holds no PEM private key");
        assertThatThrownBy(() -> ServerCertificate.read(folder.resolve("absent"), other))
                .hasMessageContaining("cannot read");
    }

    @Test
    void aKeyStoreThatTheReleaseMadeWithKeytoolKeepsItsKeyAndItsPin(@TempDir Path tls) throws Exception {
        Path keytool = Path.of(System.getProperty("java.home"), "bin", "keytool");
        String arguments = "-genkeypair -keyalg EC -groupname secp256r1 -dname CN=Weft -alias weft -keystore store.p12"
                + " -storepass not-a-secret -startdate -1d -validity 3650 -ext san=dns:old-name -ext eku=serverAuth";
        var command = new ProcessBuilder(keytool.toString()).directory(tls.toFile());
        command.command().addAll(List.of(arguments.split(" ")));
        assertThat(command.start().waitFor()).isZero();
        Files.writeString(tls.resolve("names"), "old-name\n");
        KeyStore released = KeyStore.getInstance(tls.resolve("store.p12").toFile(), "not-a-secret".toCharArray());

        var upgraded = new SelfSignedCertificate(tls);
        upgraded.ensureValidFor(List.of("192.0.2.7", "2001:db8:0:0:0:0:0:7"));

        assertThat(ServerCertificate.read(upgraded.certificateFile(), upgraded.keyFile())
                        .pin())
                .isEqualTo(PublicKeyPin.of(released.getCertificate("weft")));
        var issued = (X509Certificate) CertificateFactory.getInstance("X.509")
                .generateCertificate(new ByteArrayInputStream(Files.readAllBytes(upgraded.certificateFile())));
        assertThat(issued.getSubjectAlternativeNames())
                .map(List::toString)
                .containsExactlyInAnyOrder("[2, old-name]", "[7, 192.0.2.7]", "[7, 2001:db8:0:0:0:0:0:7]");
    }

    private static int status(String host, String token, String authorities) throws IOException {
        var call = (HttpsURLConnection)
                URI.create("https://" + host + ":" + server.getAddress().getPort())
                        .toURL()
                        .openConnection();
        call.setSSLSocketFactory(GatewayTrustManager.of(token, authorities).getSocketFactory());
        return call.getResponseCode();
    }
}
