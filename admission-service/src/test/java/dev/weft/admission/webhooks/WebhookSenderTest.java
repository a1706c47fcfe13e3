package dev.weft.admission.webhooks;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import dev.weft.admission.webhooks.WebhookSender.Reply;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Path;
import java.security.KeyStore;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Receivers that misbehave, each on a socket of the test's own. */
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class WebhookSenderTest {
    private static final String BODY = "{}";
    private static final String STORE_PASSWORD = "receiver";
    private static final List<String> SECRETS =
            List.of("whsec_" + Base64.getEncoder().encodeToString(new byte[24]));

    @AutoClose
    private final ServerSocket server = new ServerSocket(0, 10, InetAddress.getLoopbackAddress());

    /** Its timeout is beyond the test's, so it cannot be what ends a request. */
    @AutoClose
    private final WebhookSender patient = new WebhookSender(Duration.ofMinutes(5));

    private final URI url = URI.create("http://127.0.0.1:" + server.getLocalPort() + "/hook");
    private final List<String> requests = new CopyOnWriteArrayList<>();
    private final Semaphore hangUps = new Semaphore(0);

    private interface Behaviour {
        void reply(Socket connection) throws IOException, InterruptedException;
    }

    WebhookSenderTest() throws IOException {}

    @Test
    void aSilentReceiverIsGivenUp() throws Exception {
        serve(connection -> connection.getInputStream().readAllBytes());
        assertTimesOut();
    }

    @Test
    void headersThatTrickleAreGivenUp() throws Exception {
        serve(endless("HTTP/1.1 200 OK\r\nA: ", "a", 50));
        assertTimesOut();
    }

    private void assertTimesOut() throws InterruptedException {
        try (var impatient = new WebhookSender(Duration.ofSeconds(2))) {
            assertThat(send(impatient, url).error()).isEqualTo("the receiver did not answer in 2 s");
            hangUps.acquire();
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 50})
    void aSuccessCountsHoweverLongOrSlowItsBodyIs(int pauseMillis) throws Exception {
        serve(endless("HTTP/1.1 200 OK\r\nContent-Length: 999999999999\r\n\r\n", "a", pauseMillis));

        assertThat(send(patient, url).error()).isNull();
        hangUps.acquire();
    }

    @ParameterizedTest
    @ValueSource(strings = {"aaaaaaaaaaaaaaaa", "a\r\nB: "})
    void endlessHeadersFail(String piece) throws Exception {
        serve(endless("HTTP/1.1 200 OK\r\nA: ", piece, 0));

        assertThat(send(patient, url).error()).contains("not valid HTTP");
        hangUps.acquire();
    }

    @ParameterizedTest
    @ValueSource(ints = {301, 302, 303, 307, 308})
    void aRedirectIsNotFollowed(int status) {
        serve(saying("HTTP/1.0 " + status + " Moved\r\nLocation: " + url + "/elsewhere\r\n\r\n"));

        assertThat(send(patient, url).error())
                .isEqualTo("the receiver answered " + status + ", and redirects are not followed");
        assertThat(requests).hasSize(1);
    }

    @Test
    void aReceiverThatClosesEachConnectionMissesNothing() {
        serve(saying("HTTP/1.0 200 OK\r\nContent-Length: 0\r\n\r\n"));

        for (int sent = 0; sent < 50; sent++) {
            assertThat(send(patient, url).error()).isNull();
        }
    }

    @Test
    void aLoginInTheUrlIsSentAsAHeader() {
        serve(saying("HTTP/1.0 204 No Content\r\n\r\n"));

        assertThat(send(patient, URI.create(url.toString().replace("//", "//ann:p%40ss@") + "?to=a@b"))
                        .error())
                .isNull();

        assertThat(requests.get(0))
                .startsWith("POST /hook?to=a@b ")
                .contains("Authorization: Basic " + Base64.getEncoder().encodeToString("ann:p@ss".getBytes(UTF_8)));
    }

    @Test
    void aPortThatRefusesIsNotNamed() throws IOException {
        try (var notListening = new Socket()) {
            notListening.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));

            assertThat(send(patient, URI.create("http://127.0.0.1:" + notListening.getLocalPort()))
                            .error())
                    .isEqualTo("no connection to the receiver could be made");
        }
    }

    @Test
    void httpsNeedsACertificateThatTheJvmTrusts(@TempDir Path folder) throws Exception {
        Path store = folder.resolve("receiver.p12");
        HttpsServer receiver = httpsReceiver(store);
        var secure = URI.create("https://127.0.0.1:" + receiver.getAddress().getPort());
        Properties before = (Properties) System.getProperties().clone();
        try {
            assertThat(send(patient, secure).error()).startsWith("TLS failed");

            System.setProperty("javax.net.ssl.trustStore", store.toString());
            System.setProperty("javax.net.ssl.trustStorePassword", STORE_PASSWORD);
            try (var trusting = new WebhookSender(Duration.ofMinutes(5))) {
                assertThat(send(trusting, secure).error()).isNull();
                assertThat(send(trusting, URI.create(secure.toString().replace("127.0.0.1", "localhost")))
                                .error())
                        .startsWith("TLS failed");
            }
        } finally {
            System.setProperties(before);
            receiver.stop(0);
        }
    }

    /** Its certificate is for 127.0.0.1 alone, and is left in {@code store}. */
    private static HttpsServer httpsReceiver(Path store) throws Exception {
        var keytool = new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "keytool").toString());
        keytool.command()
                .addAll(List.of("-genkeypair -keyalg EC -dname CN=receiver -ext san=ip:127.0.0.1".split(" ", -1)));
        keytool.command().addAll(List.of("-keystore", store.toString(), "-storepass", STORE_PASSWORD));
        assertThat(keytool.start().waitFor()).isZero();
        var keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
        keys.init(KeyStore.getInstance(store.toFile(), STORE_PASSWORD.toCharArray()), STORE_PASSWORD.toCharArray());
        SSLContext tls = SSLContext.getInstance("TLS");
        tls.init(keys.getKeyManagers(), null, null);
        HttpsServer receiver = HttpsServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        receiver.setHttpsConfigurator(new HttpsConfigurator(tls));
        receiver.createContext("/", exchange -> {
            try (exchange) {
                var unused = exchange.getRequestBody().readAllBytes();
                exchange.sendResponseHeaders(204, -1);
            }
        });
        receiver.start();
        return receiver;
    }

    @Test
    void thePauseDoublesUpToAMinuteAndIsAtLeastWhatTheReceiverAsks() {
        serve(saying("HTTP/1.0 429 Slow down\r\nRetry-After: 20\r\n\r\n"));

        assertThat(WebhookRelay.pauseAfter(1, send(patient, url).retryAfter())).hasSeconds(20);
        assertThat(WebhookRelay.pauseAfter(1, Duration.ofDays(1))).hasSeconds(60);
        assertThat(WebhookRelay.pauseAfter(1, Duration.ZERO).toMillis()).isBetween(800L, 1000L);
        assertThat(WebhookRelay.pauseAfter(4, Duration.ZERO).toMillis()).isBetween(6400L, 8000L);
        assertThat(WebhookRelay.pauseAfter(5000, Duration.ZERO).toSeconds()).isBetween(48L, 60L);
    }

    private static Reply send(WebhookSender sender, URI url) {
        return sender.send(url, SECRETS, new WebhookMessage(1, "msg_1", BODY));
    }

    private static Behaviour saying(String reply) {
        return connection -> connection.getOutputStream().write(reply.getBytes(UTF_8));
    }

    private static Behaviour endless(String start, String piece, int pauseMillis) {
        return connection -> {
            OutputStream out = connection.getOutputStream();
            out.write(start.getBytes(UTF_8));
            while (true) {
                out.write(piece.getBytes(UTF_8));
                Thread.sleep(pauseMillis);
            }
        };
    }

    /** It takes one request on each connection. */
    private void serve(Behaviour behaviour) {
        new Thread(() -> {
                    while (!server.isClosed()) {
                        try (Socket connection = server.accept()) {
                            requests.add(readRequest(connection.getInputStream()));
                            behaviour.reply(connection);
                        } catch (IOException | InterruptedException cutOff) {
                            // That is what the sender should do to an endless reply.
                        }
                        hangUps.release();
                    }
                })
                .start();
    }

    private static String readRequest(InputStream in) throws IOException {
        var request = new StringBuilder();
        for (int next = in.read(); next >= 0; next = in.read()) {
            if (request.append((char) next).toString().endsWith("\r\n\r\n" + BODY)) {
                break;
            }
        }
        return request.toString();
    }
}
