package dev.weft.executor;

import static dev.weft.executor.TestExecutor.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import dev.weft.contracts.bus.HostReport.Health;
import dev.weft.contracts.bus.HostReport.Work;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The test answers the health checks itself, on the port that the replica was given. */
class ReplicaTest extends OnOneHost {
    private final AtomicInteger status = new AtomicInteger(404);
    private HttpServer server;
    private int port;

    @BeforeEach
    void listen() throws IOException {
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", exchange -> {
            exchange.sendResponseHeaders(status.get(), -1);
            exchange.close();
        });
        server.start();
        port = server.getAddress().getPort();
    }

    @AfterEach
    void close() {
        server.stop(0);
    }

    @Test
    void aReplicaGetsItsPortInItsArgumentsAndItsEnvironment() throws IOException {
        TestJob replica = TestJob.command(
                "chat.1-1",
                "sh",
                "-c",
                "echo \"$@\"; printenv WEFT_PORT WEFT_SERVICE WEFT_REPLICA",
                "sh",
                "--port=$WEFT_PORT",
                "${WEFT_PORT}1",
                "$(WEFT_PORT)",
                "$WEFT_PORTS");
        executor.assign(replica.serving(port, null));
        executor.endOf(replica);
        assertThat(executor.log(replica))
                .isEqualTo("--port=%d %<d1 %<d $WEFT_PORTS\n%<d\nchat\nchat.1-1\n".formatted(port));
    }

    @Test
    void healthFollowsThePathAndIsCheckedAgainAfterAdoption() throws IOException {
        TestJob replica = TestJob.held("chat.1-1", 0);
        executor.assign(replica.serving(port, "/health"));
        awaitHealth(replica, "GET http://127.0.0.1:" + port + "/health gives 404");
        status.set(200);
        awaitHealth(replica, null);

        executor.stop();
        server.stop(0);
        executor.start();
        awaitHealth(replica, "GET http://127.0.0.1:" + port + "/health finds nothing listening");
    }

    @Test
    void withoutAPathAnyReplyButAServerErrorWillDo() {
        TestJob replica = TestJob.held("chat.1-1", 0);
        status.set(503);
        executor.assign(replica.serving(port, null));
        awaitHealth(replica, "GET http://127.0.0.1:" + port + "/ gives 503");
        status.set(404);
        awaitHealth(replica, null);
    }

    private void awaitHealth(TestJob replica, String failure) {
        eventually(() -> executor.work(replica).map(Work::health).equals(Optional.of(new Health(failure))));
    }
}
