package dev.weft.gateway;

import dev.weft.contracts.bus.Message;
import dev.weft.gateway.proxy.Publisher;
import dev.weft.gateway.proxy.ServiceDirectory;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.support.GenericApplicationContext;

/** One real gateway for all the tests of a run, since starting it takes seconds. */
final class RunningGateway {
    static final String TOKEN = "s3cret-token";
    static final String INNER_TOKEN = "inner-token";
    static final int MAX_LOG_STREAMS = 6;
    static final HttpClient CLIENT = HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .followRedirects(HttpClient.Redirect.NORMAL)
            .build();
    static final InnerService ADMISSION;
    static final InnerService ALLOCATOR;
    static final int PORT;
    static final int MAX_PROXIED = Integer.getInteger(ProxyBenchmark.LIMIT_PROPERTY, 8);
    static final ServiceDirectory DIRECTORY;
    static final BlockingQueue<Message> PUBLISHED = new LinkedBlockingQueue<>();

    static {
        try {
            ADMISSION = new InnerService();
            ALLOCATOR = new InnerService();
            var gateway = start();
            DIRECTORY = gateway.getBean(ServiceDirectory.class);
            DIRECTORY.caughtUp();
            PORT = gateway.getEnvironment().getRequiredProperty("local.server.port", Integer.class);

        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    private RunningGateway() {}

    /** Another one, for a test that needs other settings. */
    static ConfigurableApplicationContext start(String... more) throws IOException {
        Path tokenFile = Files.writeString(Files.createTempFile("weft", ".token"), TOKEN + "\n");
        Path innerFile = Files.writeString(Files.createTempFile("weft", ".token"), INNER_TOKEN);
        var gateway = GatewayApplication.application()
                .initializers((GenericApplicationContext context) -> context.registerBean(
                        Publisher.class, () -> message -> CompletableFuture.completedFuture(PUBLISHED.add(message))))
                .initializers((GenericApplicationContext context) ->
                        context.registerBean(TokensInMemory.class, TokensInMemory::new, bean -> bean.setPrimary(true)))
                .initializers((GenericApplicationContext context) ->
                        context.registerBean(AuditInMemory.class, AuditInMemory::new, bean -> bean.setPrimary(true)))
                .run(Stream.concat(
                                Stream.of(more),
                                Stream.of(
                                        "--spring.flyway.enabled=false",
                                        "--server.port=0",
                                        "--weft.proxy.on-bus=false",
                                        "--weft.proxy.replica-wait=1500ms",
                                        "--weft.proxy.max-requests=" + MAX_PROXIED,
                                        "--logging.level.root=warn",
                                        "--weft.gateway.admin-token-file=" + tokenFile,
                                        "--weft.inner-token-file=" + innerFile,
                                        "--weft.gateway.admission-url=" + ADMISSION.url(),
                                        "--weft.gateway.allocator-url=" + ALLOCATOR.url() + "/",
                                        "--weft.gateway.reply-timeout=2s",
                                        "--weft.gateway.max-log-streams=" + MAX_LOG_STREAMS))
                        .collect(Collectors.toMap(
                                setting -> setting.split("=", 2)[0], setting -> setting, (own, usual) -> own))
                        .values()
                        .toArray(String[]::new));
        Files.delete(tokenFile);
        Files.delete(innerFile);
        return gateway;
    }

    static HttpRequest.Builder anonymous(String path) {
        return HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + PORT + path));
    }

    static HttpRequest.Builder asAdmin(String path) {
        return anonymous(path).header("Authorization", "Bearer " + TOKEN);
    }

    static CompletableFuture<HttpResponse<String>> send(HttpRequest.Builder request) {
        return CLIENT.sendAsync(request.build(), BodyHandlers.ofString());
    }
}
