package dev.weft.benchmarks.load;

import dev.weft.contracts.json.Json;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import java.util.function.IntPredicate;
import java.util.stream.Stream;
import org.apache.hc.core5.http.ClassicHttpRequest;
import org.apache.hc.core5.http.ContentType;
import org.apache.hc.core5.http.HttpException;
import org.apache.hc.core5.http.HttpHost;
import org.apache.hc.core5.http.impl.bootstrap.HttpRequester;
import org.apache.hc.core5.http.impl.bootstrap.RequesterBootstrap;
import org.apache.hc.core5.http.io.entity.EntityUtils;
import org.apache.hc.core5.http.io.entity.StringEntity;
import org.apache.hc.core5.http.message.BasicClassicHttpRequest;
import org.apache.hc.core5.http.protocol.HttpCoreContext;
import org.apache.hc.core5.util.Timeout;
import tools.jackson.databind.JsonNode;

/** Calls the API as the admin. The client blocks its thread, which takes less of the cores that the services need. */
final class AdminClient implements AutoCloseable {
    /** Each has one request under way at a time. */
    static final int CLIENTS = 16;

    private final HttpRequester http = RequesterBootstrap.bootstrap()
            .setDefaultMaxPerRoute(CLIENTS)
            .setMaxTotal(CLIENTS)
            .create();
    private final HttpHost server;
    private final String token;

    AdminClient(URI server, String token) {
        this.server = HttpHost.create(server);
        this.token = token;
    }

    /** A submission of a usual size. {@code gpus} is JSON. */
    static String job(String name, String queue, Object gpus) {
        return """
                {"name": "%s", "queue": "%s", "gpus": %s, "gpuHours": 6, "env": {"SEED": "1"},
                 "command": ["torchrun", "train.py", "--config", "configs/sft-7b.yaml"]}""".formatted(name, queue, gpus);
    }

    /** Returns the job's id. */
    String submit(String job) {
        return Json.MAPPER.readTree(call("POST", "/v1/jobs", job)).path("id").asString();
    }

    /** Submits from all clients at once, for as long as the next job's number passes the test. Returns how many did. */
    int submitWhile(IntPredicate more, IntFunction<String> jobs) {
        var next = new AtomicInteger();
        var accepted = new AtomicInteger();
        Runnable client = () -> {
            for (int number = next.getAndIncrement(); more.test(number); number = next.getAndIncrement()) {
                call("POST", "/v1/jobs", jobs.apply(number));
                accepted.incrementAndGet();
            }
        };
        CompletableFuture.allOf(Stream.generate(
                                () -> CompletableFuture.runAsync(client, task -> new Thread(task).start()))
                        .limit(CLIENTS)
                        .toArray(CompletableFuture<?>[]::new))
                .join();
        return accepted.get();
    }

    JsonNode get(String path) {
        return Json.MAPPER.readTree(call("GET", path, ""));
    }

    /** Throws an {@link UncheckedIOException} unless the request succeeds. */
    String call(String method, String path, String body) {
        ClassicHttpRequest request = new BasicClassicHttpRequest(method, server, path);
        request.setHeader("Authorization", "Bearer " + token);
        if (!body.isEmpty()) {
            request.setEntity(new StringEntity(body, ContentType.APPLICATION_JSON));
        }
        try {
            return http.execute(server, request, Timeout.ofMinutes(1), HttpCoreContext.create(), reply -> {
                String text = EntityUtils.toString(reply.getEntity(), StandardCharsets.UTF_8);
                if (reply.getCode() / 100 != 2) {
                    throw new IOException(method + " " + path + " gave " + reply.getCode() + " " + text);
                }
                return text;
            });
        } catch (IOException | HttpException failure) {
            throw new UncheckedIOException(new IOException(failure));
        }
    }

    @Override
    public void close() throws IOException {
        http.close();
    }
}
