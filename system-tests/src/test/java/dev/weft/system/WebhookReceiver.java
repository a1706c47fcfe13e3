package dev.weft.system;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.standardwebhooks.Webhook;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.weft.contracts.jobs.JobEvent;
import dev.weft.contracts.json.Json;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.http.HttpHeaders;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.ToIntFunction;
import tools.jackson.databind.JsonNode;

/** A webhook's receiver on loopback, which keeps every request. */
final class WebhookReceiver implements AutoCloseable {
    /** In place of a status: the request is never answered. */
    static final int HANG = 0;

    private final HttpServer server;
    private final Queue<Request> requests = new ConcurrentLinkedQueue<>();
    private final Queue<Request> taken = new ConcurrentLinkedQueue<>();
    private volatile ToIntFunction<Request> status = request -> 204;

    record Request(String target, HttpHeaders headers, String body) {
        String id() {
            return headers.firstValue("webhook-id").orElseThrow();
        }

        JsonNode json() {
            return Json.MAPPER.readTree(body);
        }

        String type() {
            return json().path("type").asString();
        }

        JobEvent event() {
            return Json.MAPPER.treeToValue(json().path("data"), JobEvent.class);
        }

        /** As judged by the reference library of Standard Webhooks. */
        boolean isSignedBy(String secret) {
            try {
                new Webhook(secret).verify(body, headers.map());
                return true;
            } catch (Exception forged) {
                return false;
            }
        }
    }

    WebhookReceiver() {
        try {
            server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
        server.createContext("/", this::receive);
        server.start();
    }

    private void receive(HttpExchange exchange) throws IOException {
        var request = new Request(
                exchange.getRequestURI().toString(),
                HttpHeaders.of(exchange.getRequestHeaders(), (name, value) -> true),
                new String(exchange.getRequestBody().readAllBytes(), UTF_8));
        int answer = status.applyAsInt(request);
        requests.add(request);
        if (answer == 204) {
            taken.add(request);
        }
        if (answer != HANG) {
            exchange.sendResponseHeaders(answer, -1);
            exchange.close();
        }
    }

    void answer(ToIntFunction<Request> status) {
        this.status = status;
    }

    String url() {
        return "http://127.0.0.1:" + server.getAddress().getPort() + "/hook";
    }

    List<Request> requests() {
        return List.copyOf(requests);
    }

    /** Waits until it has answered at least so many requests with a success, and returns those. */
    List<Request> awaitTaken(int count) {
        return Caller.patiently().until(() -> List.copyOf(taken), all -> all.size() >= count);
    }

    @Override
    public void close() {
        server.stop(0);
    }
}
