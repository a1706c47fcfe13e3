package dev.weft.gateway.hosts;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.weft.contracts.access.HostProtocol;
import dev.weft.contracts.access.HostProtocol.Query;
import dev.weft.contracts.api.Addresses;
import dev.weft.platform.access.FileToken;
import dev.weft.platform.access.InnerTokens;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;
import org.springframework.stereotype.Component;
import org.springframework.web.context.request.async.DeferredResult;
import org.springframework.web.util.UriComponentsBuilder;

/**
 * Lets the inner services send small requests to a joined host, which accepts no connections. They call a private port
 * of the gateway; the host fetches each request by a long poll, and posts the reply.
 */
@IfHostsMayJoin
@Component
class HostQueryRelay implements AutoCloseable {
    /** Shorter than the inner services' own timeout, so that they get a reply. */
    private static final Duration ANSWER_LIMIT = Duration.ofSeconds(4);

    private static final Pattern PATH = Pattern.compile("/hosts/([^/]+)(" + HostProtocol.QUERY_ROOT + ".*)");

    private final ExecutorService threads = Executors.newCachedThreadPool(new CustomizableThreadFactory("weft-query-"));
    private final Map<String, Open> open = new ConcurrentHashMap<>();
    private final Map<String, List<Query>> unfetched = new HashMap<>();
    private final Map<String, DeferredResult<List<Query>>> polls = new HashMap<>();
    private final HttpServer server;
    private final String address;
    private final FileToken token;

    private record Open(String host, HttpExchange asker, CountDownLatch begun, CompletableFuture<Boolean> whole) {}

    HostQueryRelay(@Value("${weft.gateway.inner-address}") String address, InnerTokens tokens) throws IOException {
        this.token = tokens.hosts();
        this.address = address;
        // The JDK's server writes a reply's head and body apart, and Nagle's algorithm would hold the body for 40 ms.
        System.setProperty("sun.net.httpserver.nodelay", "true");
        server = HttpServer.create(new InetSocketAddress(address, 0), 0);
        server.setExecutor(threads);
        server.createContext("/", this::ask);
        server.start();
    }

    /** The address at which the inner services reach this host, as if it ran a web server. */
    String urlOf(String host) {
        return UriComponentsBuilder.newInstance()
                .scheme("http")
                .host(Addresses.host(address))
                .port(server.getAddress().getPort())
                .pathSegment("hosts", host)
                .toUriString();
    }

    synchronized DeferredResult<List<Query>> poll(String host) {
        var poll = new DeferredResult<List<Query>>(HostProtocol.POLL.toMillis(), List::of);
        polls.put(host, poll);
        deliver(host);
        return poll;
    }

    /** Passes a host's answer to whoever asked. One that comes late, or from another host, is dropped. */
    void answer(String host, String id, int status, Map<String, String> headers, InputStream body) {
        Open query = open.get(id);
        if (query == null || !query.host().equals(host) || !open.remove(id, query)) {
            return;
        }
        query.begun().countDown();
        try {
            headers.forEach(query.asker().getResponseHeaders()::set);
            query.asker().sendResponseHeaders(status, 0);
            body.transferTo(query.asker().getResponseBody());
            query.whole().complete(true);
        } catch (IOException oneSideLeft) {
            // The asker sees a broken reply, and asks again from where it got to.
        } finally {
            query.whole().complete(false);
        }
    }

    @Override
    public void close() {
        server.stop(0);
        threads.shutdownNow();
    }

    private void ask(HttpExchange asker) throws IOException {
        Matcher path = PATH.matcher(asker.getRequestURI().toString());
        if (!token.isIn(asker.getRequestHeaders().getFirst(HttpHeaders.AUTHORIZATION))) {
            asker.sendResponseHeaders(HttpStatus.UNAUTHORIZED.value(), -1);
        } else if (!path.matches()) {
            asker.sendResponseHeaders(HttpStatus.BAD_REQUEST.value(), -1);
        } else if (!relay(path.group(1), path.group(2), asker)) {
            asker.sendResponseHeaders(HttpStatus.SERVICE_UNAVAILABLE.value(), -1);
        }
        asker.close();
    }

    /** Returns whether the host answered. Throwing breaks the connection, so that half a reply never looks whole. */
    private boolean relay(String host, String target, HttpExchange asker) throws IOException {
        String body = new String(asker.getRequestBody().readAllBytes(), StandardCharsets.UTF_8);
        var query = new Query(UUID.randomUUID().toString(), asker.getRequestMethod(), target, body);
        var waiting = new Open(host, asker, new CountDownLatch(1), new CompletableFuture<>());
        open.put(query.id(), waiting);
        offer(host, query);
        try {
            if (!waiting.begun().await(ANSWER_LIMIT.toMillis(), TimeUnit.MILLISECONDS)
                    && open.remove(query.id(), waiting)) {
                withdraw(host, query);
                return false;
            }
            if (!waiting.whole().get()) {
                throw new IOException("the answer of " + host + " broke off");
            }
            return true;
        } catch (InterruptedException | ExecutionException stopping) {
            throw new IOException("the gateway is stopping", stopping);
        }
    }

    private synchronized void offer(String host, Query query) {
        unfetched.computeIfAbsent(host, name -> new ArrayList<>()).add(query);
        deliver(host);
    }

    private synchronized void withdraw(String host, Query query) {
        unfetched.computeIfPresent(
                host, (name, queries) -> queries.remove(query) && queries.isEmpty() ? null : queries);
    }

    private void deliver(String host) {
        DeferredResult<List<Query>> poll = polls.get(host);
        List<Query> queries = unfetched.get(host);
        if (poll != null && queries != null && poll.setResult(List.copyOf(queries))) {
            unfetched.remove(host);
        }
    }
}
