package dev.weft.gateway;

import static dev.weft.gateway.RunningGateway.ADMISSION;
import static dev.weft.gateway.RunningGateway.ALLOCATOR;
import static dev.weft.gateway.RunningGateway.asAdmin;
import static dev.weft.gateway.RunningGateway.send;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weft.contracts.api.ApiProblem;
import dev.weft.contracts.api.Names;
import dev.weft.contracts.json.Json;
import dev.weft.gateway.InnerService.Call;
import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.Socket;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

@Timeout(120)
class ForwardingTest {
    private static final String FOLLOW = "/v1/jobs/j1/logs?follow=true";
    private static final int LARGEST_BODY = 256 * 1024;

    @ParameterizedTest
    @CsvSource(delimiter = ' ', textBlock = """
            admission GET /v1/jobs?state=queued,running&state=failed&user=a%26b+c
            admission GET /v1/jobs/j%201
            admission GET /v1/jobs/j1/logs?attempt=2
            admission POST /v1/jobs/j1/cancel
            allocator GET /v1/grid?pool=default
            allocator GET /v1/hosts?limit=1
            """)
    void eachRouteReachesItsServiceAsItWasSpelled(String service, String method, String path) throws IOException {
        var reply = send(asAdmin(path).method(method, BodyPublishers.noBody()));

        Call call = (service.equals("admission") ? ADMISSION : ALLOCATOR).nextCall();
        call.reply(404, "{\"code\":\"theirs\"}");

        assertThat(call.line()).isEqualTo(method + " " + path);
        assertThat(reply.join().statusCode()).isEqualTo(404);
        assertThat(reply.join().body()).isEqualTo("{\"code\":\"theirs\"}");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            /v1/usage             | text/csv                         | /v1/usage?format=csv
            /v1/usage?period=day  | */*, text/csv                    | /v1/usage?period=day&format=csv
            /v1/usage?format=json | text/csv                         | /v1/usage?format=json
            /v1/usage             | text/csv;q=0.5, application/json | /v1/usage
            /v1/usage             | */*                              | /v1/usage
            """)
    void usageIsCsvForACallerThatPrefersIt(String path, String accept, String asked) throws IOException {
        var reply = send(asAdmin(path).header("Accept", accept));

        Call call = ADMISSION.nextCall();
        call.reply(200, "{}");

        assertThat(call.line()).isEqualTo("GET " + asked);
        assertThat(reply.join().statusCode()).isEqualTo(200);
    }

    @Test
    void aWrongMethodIsToldTheRightOnesAndHeadIsForwardedAsItIs() throws IOException {
        HttpResponse<String> refused = send(asAdmin("/v1/jobs").DELETE()).join();
        assertProblem(refused, 405, "method_not_allowed", "DELETE");
        assertThat(refused.headers().firstValue("Allow").orElseThrow()).contains("GET", "POST");

        var head = send(asAdmin("/v1/jobs").method("HEAD", BodyPublishers.noBody()));
        Call call = ADMISSION.nextCall();
        call.reply(200, "");
        assertThat(call.line()).isEqualTo("HEAD /v1/jobs");
        assertThat(head.join().statusCode()).isEqualTo(200);
    }

    @Test
    void aCallerWhoLeavesALogThatKeepsGrowingClosesTheInnerCall() throws IOException {
        Call log;
        try (Socket caller = rawRequest("GET " + FOLLOW, "")) {
            log = ADMISSION.nextCall();
            log.beginLog();
            assertThat(caller.getInputStream().read()).isEqualTo('H');
        }
        assertThatThrownBy(() -> {
                    while (!Thread.currentThread().isInterrupted()) {
                        log.print("more\n");
                    }
                })
                .isInstanceOf(IOException.class);
    }

    /** The form type is what {@code curl -d} sends. */
    @ParameterizedTest
    @ValueSource(strings = {"application/json", "application/x-www-form-urlencoded"})
    void aSubmissionPassesUnchangedAsTheAdminAndWithoutTheToken(String type) throws IOException {
        String body = "{ \"command\": [\"é&a=100%\"] }";
        var reply = send(asAdmin("/v1/jobs")
                .headers("Content-Type", type, Names.IDEMPOTENCY_HEADER, "k1", Names.USER_HEADER, "someone-else")
                .POST(BodyPublishers.ofString(body)));

        Call call = ADMISSION.nextCall();
        call.reply(201, "{}");

        assertThat(call.body()).isEqualTo(body);
        assertThat(call.headers())
                .containsEntry("Content-Type", type)
                .containsEntry(Names.IDEMPOTENCY_HEADER, "k1")
                .containsEntry(Names.USER_HEADER, "admin")
                .containsEntry("Authorization", "Bearer " + RunningGateway.INNER_TOKEN);
        assertThat(reply.join().statusCode()).isEqualTo(201);
        assertThat(reply.join().headers().firstValue("Location")).contains("/v1/jobs/j1");
        assertThat(reply.join().headers().firstValue("Content-Type")).contains("application/json");
    }

    @Test
    void theLargestBodyPassesAndOneByteMoreIsRefusedChunkedOrNot() throws IOException {
        var largest = send(asAdmin("/v1/jobs").POST(BodyPublishers.ofByteArray(new byte[LARGEST_BODY])));
        ADMISSION.nextCall().reply(201, "{}");
        assertThat(largest.join().statusCode()).isEqualTo(201);

        byte[] tooLarge = new byte[LARGEST_BODY + 1];
        for (var body : List.of(
                BodyPublishers.ofByteArray(tooLarge),
                BodyPublishers.ofInputStream(() -> new ByteArrayInputStream(tooLarge)))) {
            assertProblem(send(asAdmin("/v1/jobs").POST(body)).join(), 413, "body_too_large", "256 KiB");
        }
    }

    @Test
    void whatCannotBePassedOnFaithfullyIsRefused() throws IOException {
        assertThat(rawReply("GET /v1/jobs?user=%zz", "")).contains(" 400 ", "bad_request");
        assertThat(rawReply("POST /v1/jobs", "Idempotency-Key: clé\r\n")).contains(" 400 ", "Idempotency-Key must be");
    }

    @Test
    void aServiceThatHangsUpIsNamed() throws IOException {
        var reply = send(asAdmin("/v1/jobs/j1/cancel").POST(BodyPublishers.noBody()));
        ADMISSION.nextCall().socket().close();

        assertProblem(reply.join(), 503, "unavailable", "the admission service does not answer");
    }

    @Test
    void aSilentServiceIsNamedAndHungUpOn() throws IOException {
        var reply = send(asAdmin("/v1/grid"));

        assertThat(ALLOCATOR.nextCall().isHungUpOn()).isTrue();
        assertProblem(reply.join(), 503, "unavailable", "the allocator service did not answer in 2 s");
    }

    @Test
    void aFollowedLogFlowsAtOnceAndOutlastsTheReplyTimeout() throws IOException {
        var reply = RunningGateway.CLIENT.sendAsync(asAdmin(FOLLOW).build(), BodyHandlers.ofInputStream());
        Call log = ADMISSION.nextCall();
        log.beginLog();
        var lines = new BufferedReader(new InputStreamReader(reply.join().body(), UTF_8));

        log.print("epoch 1\n");
        assertThat(lines.readLine()).isEqualTo("epoch 1");
        letTheReplyTimeoutPass();
        log.print("epoch 2\n");
        assertThat(lines.readLine()).isEqualTo("epoch 2");
        log.endLog();
        assertThat(lines.readLine()).isNull();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aLogThatBreaksOffDoesNotLookComplete(boolean afterSilence) throws IOException {
        var reply = RunningGateway.CLIENT.sendAsync(asAdmin(FOLLOW).build(), BodyHandlers.ofInputStream());
        Call log = ADMISSION.nextCall();
        log.beginLog();
        var body = reply.join().body();
        if (afterSilence) {
            letTheReplyTimeoutPass();
        }
        log.socket().close();

        assertThatThrownBy(body::read).isInstanceOf(IOException.class);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aCallerWhoLeavesASilentLogClosesTheInnerCall(boolean logHasBegun) throws IOException {
        Call log;
        try (Socket caller = rawRequest("GET " + FOLLOW, "")) {
            log = ADMISSION.nextCall();
            if (logHasBegun) {
                log.beginLog();
                assertThat(caller.getInputStream().read()).isEqualTo('H');
            }
        }
        assertThat(log.isHungUpOn()).isTrue();
    }

    @Test
    void logsBeyondAUsersHalfAreRefusedWhileOtherUsersAndRoutesAreAnswered() throws IOException {
        List<Call> logs = new ArrayList<>();
        var followers = new ArrayList<CompletableFuture<HttpResponse<String>>>();
        String hog = token("hog").path("token").asString();
        while (logs.size() < RunningGateway.MAX_LOG_STREAMS / 2) {
            followers.add(send(following(hog)));
            logs.add(ADMISSION.nextCall());
        }

        HttpResponse<String> refused = send(following(hog)).join();
        assertProblem(refused, 429, "too_many_followers", "hog has ");
        assertThat(refused.headers().firstValue("Retry-After")).isPresent();
        followers.add(send(asAdmin(FOLLOW)));
        logs.add(ADMISSION.nextCall());
        var jobs = send(asAdmin("/v1/jobs"));
        ADMISSION.nextCall().reply(200, "{}");
        assertThat(jobs.join().statusCode()).isEqualTo(200);

        for (Call log : logs) {
            log.beginLog();
            log.endLog();
        }
        assertThat(followers).allMatch(follower -> follower.join().statusCode() == 200);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aLogBreaksOffWhenItsTokenIsRevoked(boolean jobPrintsOn) throws IOException {
        JsonNode token = token("leaver");
        var reply = RunningGateway.CLIENT.sendAsync(
                following(token.path("token").asString()).build(), BodyHandlers.ofInputStream());
        Call log = ADMISSION.nextCall();
        log.beginLog();
        var body = reply.join().body();

        send(asAdmin("/v1/tokens/" + token.path("id").asString()).DELETE()).join();
        if (jobPrintsOn) {
            log.print("private\n");
        }

        assertThatThrownBy(body::read).isInstanceOf(IOException.class);
        assertThat(log.isHungUpOn()).isTrue();
    }

    private static JsonNode token(String user) {
        String request = Json.write(Map.of("user", user, "role", "user"));
        return Json.MAPPER.readTree(send(asAdmin("/v1/tokens").POST(BodyPublishers.ofString(request)))
                .join()
                .body());
    }

    private static HttpRequest.Builder following(String token) {
        return RunningGateway.anonymous(FOLLOW).header("Authorization", "Bearer " + token);
    }

    private static void letTheReplyTimeoutPass() throws IOException {
        var unanswered = send(asAdmin("/v1/hosts"));
        assertThat(ALLOCATOR.nextCall().isHungUpOn()).isTrue();
        assertThat(unanswered.join().statusCode()).isEqualTo(503);
    }

    private static Socket rawRequest(String line, String headers) throws IOException {
        var socket = new Socket(InetAddress.getLoopbackAddress(), RunningGateway.PORT);
        String request = line + " HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nAuthorization: Bearer "
                + RunningGateway.TOKEN + "\r\n" + headers + "\r\n";
        socket.getOutputStream().write(request.getBytes(UTF_8));
        return socket;
    }

    private static String rawReply(String line, String headers) throws IOException {
        try (Socket socket = rawRequest(line, headers)) {
            return new String(socket.getInputStream().readAllBytes(), UTF_8);
        }
    }

    private static void assertProblem(HttpResponse<String> reply, int status, String code, String detail) {
        ApiProblem problem = Json.read(reply.body(), ApiProblem.class);
        assertThat(reply.statusCode()).isEqualTo(status);
        assertThat(problem.code()).isEqualTo(code);
        assertThat(problem.detail()).contains(detail);
    }
}
