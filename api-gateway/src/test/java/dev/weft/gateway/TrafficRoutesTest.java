package dev.weft.gateway;

import static dev.weft.gateway.RunningGateway.ADMISSION;
import static dev.weft.gateway.RunningGateway.anonymous;
import static dev.weft.gateway.RunningGateway.asAdmin;
import static dev.weft.gateway.RunningGateway.send;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.bus.TrafficCounted;
import dev.weft.contracts.bus.TrafficUploaded;
import dev.weft.contracts.json.Json;
import dev.weft.contracts.services.TrafficRow;
import java.io.IOException;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TrafficRoutesTest {
    private static final String ROUTE = "/v1/services/chat/traffic";
    private static final String SERVICE = "{\"user\": \"ann\", \"pool\": \"h200\", \"revision\": 4}";

    @Test
    void aLoadBalancersCountGoesToTheServicesPool() throws IOException {
        post(asAdmin(ROUTE), "{\"requests\": 90, \"span\": \"30s\"}", SERVICE);

        assertThat(RunningGateway.PUBLISHED)
                .anyMatch(message -> message instanceof TrafficCounted count
                        && count.key().equals("h200")
                        && count.requests() == 90
                        && count.span().equals(Duration.ofSeconds(30)));
    }

    @Test
    void minutesCountFromTheStartAndRowsThatAreTooOldAreSkipped() throws IOException {
        Instant start = TrafficRow.start(Instant.now()).minus(Duration.ofDays(30));
        var reply = post(
                asAdmin(ROUTE + "?start=" + start).header("Content-Type", "text/csv"),
                "minute,requests\r\n0,1\r\n10,2\r\n14400,3\r\n",
                SERVICE);

        assertThat(reply.body()).isEqualTo("{\"service\":\"chat\",\"accepted\":1,\"skipped\":2}");
        assertThat(RunningGateway.PUBLISHED)
                .contains(new TrafficUploaded(
                        "chat", 4, List.of(new TrafficRow(start.plus(Duration.ofDays(10)), 3, null))));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {"requests": 1}                                                           | span
            {"requests": -1, "span": "1m"}                                            | requests
            {"requests": "1", "span": "1m"}                                           | requests
            {"requests": 1, "span": "1m", "from": "2100-01-01T00:00:00Z"}             | from
            {"requests": 1, "span": "1m", "source": 7}                                | source
            {"rate": 1}                                                               | rate
            {"history": [1]}                                                          | history
            {"history": [{"time": "noon", "requests": 1}]}                            | history[0].time
            {"history": [{"time": "2001-01-01T00:00:00Z", "requests": 1}]}            | history
            {"history": [{"minute": 0, "requests": 1}, {"minute": 0, "requests": 2}]} | history[1].minute
            {"history": [{"minute": 0, "requests": 1}, {"minute": 60, "requests": 2}]} | history
            """)
    void aBadBodyNamesItsField(String body, String field) throws IOException {
        assertThat(Json.MAPPER
                        .readTree(post(asAdmin(ROUTE), body, SERVICE).body())
                        .path("field")
                        .asString())
                .isEqualTo(field);
    }

    @Test
    void aMonitoringExportIsReadAsItsParametersSay() throws IOException {
        Instant start = TrafficRow.start(Instant.now()).minus(Duration.ofDays(1));
        LocalDateTime local = LocalDateTime.ofInstant(start, ZoneOffset.ofHours(2));
        var reply = post(
                asAdmin(ROUTE + "?values=per-second&timeZone=%2B02:00").header("Content-Type", "text/csv"),
                "timestamp,value\n" + local + ",1.125\n" + local.plusMinutes(5) + ",2.875\n",
                SERVICE);

        assertThat(reply.body()).isEqualTo("{\"service\":\"chat\",\"accepted\":1,\"skipped\":0}");
        assertThat(RunningGateway.PUBLISHED)
                .contains(new TrafficUploaded("chat", 4, List.of(new TrafficRow(start, 1200, null))));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            minute,load~0,5              | ''                                       | malformed_csv | ''
            minute,requests~0,5,6        | ''                                       | malformed_csv | ''
            minute,requests              | ''                                       | invalid_field | history
            minute,requests~0,5~10,many  | ''                                       | invalid_field | history[1].requests
            minute,requests~0,5~0,6      | ''                                       | invalid_field | history[1].minute
            time,value~1790000400,5      | ''                                       | invalid_field | values
            time,value~1790000400,5      | ?values=hourly                           | invalid_field | values
            minute,requests~0,5          | ?timeZone=Mars                           | invalid_field | timeZone
            time,requests~1790000400,5   | ?timeZone=UTC&start=2026-01-01T00:00:00Z | invalid_field | start
            """)
    void aBadFileNamesItsCodeAndField(String file, String query, String code, String field) throws IOException {
        var request = asAdmin(ROUTE + query).header("Content-Type", "text/csv");
        var problem = Json.MAPPER.readTree(
                post(request, file.replace('~', '\n'), SERVICE).body());

        assertThat(problem.path("code").asString()).isEqualTo(code);
        assertThat(problem.path("field").stringValue("")).isEqualTo(field);
    }

    @ParameterizedTest
    @CsvSource({"'a,', 1000001", "'1~', 200001"})
    void aFileOfTooManyCellsOrLinesIsRefusedUnread(String piece, int times) throws IOException {
        String file = "time,requests\n" + piece.replace('~', '\n').repeat(times);

        assertThat(post(asAdmin(ROUTE).header("Content-Type", "text/csv"), file, SERVICE)
                        .body())
                .contains("malformed_csv", "200000 lines or 1000000 cells");
    }

    @Test
    void aServiceThatIsSizedByConcurrencyNeedsIt() throws IOException {
        String service = SERVICE.replace("}", ", \"concurrencyPerReplica\": 8}");

        assertThat(post(asAdmin(ROUTE), "{\"requests\": 1, \"span\": \"1m\"}", service)
                        .body())
                .contains("concurrency is needed");
        assertThat(post(asAdmin(ROUTE).header("Content-Type", "text/csv"), "minute,requests\n0,1", service)
                        .body())
                .contains("history[0].concurrency is needed");
    }

    @ParameterizedTest
    @CsvSource({"ann, 200", "bob, 403"})
    void onlyTheOwnerMayReport(String user, int status) throws IOException {
        var made = send(asAdmin("/v1/tokens")
                .POST(BodyPublishers.ofString("{\"role\": \"user\", \"user\": \"" + user + "\"}")));
        String token = Json.MAPPER.readTree(made.join().body()).path("token").asString();
        var request = anonymous(ROUTE).header("Authorization", "Bearer " + token);

        assertThat(post(request, "{\"requests\": 1, \"span\": \"1m\"}", SERVICE).statusCode())
                .isEqualTo(status);
    }

    private static HttpResponse<String> post(HttpRequest.Builder request, String body, String service)
            throws IOException {
        var reply = send(request.POST(BodyPublishers.ofString(body)));
        ADMISSION.nextCall().reply(200, service);
        return reply.join();
    }
}
