package dev.weft.platform.bus;

import dev.weft.platform.Worker;
import java.time.Duration;
import java.util.concurrent.ExecutionException;
import java.util.function.Supplier;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.DescribeClusterOptions;
import org.jspecify.annotations.Nullable;

/** Polls Kafka for the service's health check. A consumer cannot detect an outage, because it just receives nothing. */
final class KafkaProbe extends Worker {
    private static final Duration INTERVAL = Duration.ofSeconds(2);
    private static final Duration ANSWER_LIMIT = Duration.ofSeconds(5);

    private final Supplier<Admin> connect;
    private volatile @Nullable Admin admin;

    KafkaProbe(Supplier<Admin> connect) {
        super("weft-kafka-probe");
        this.connect = connect;
    }

    @Override
    protected void round() throws InterruptedException, ExecutionException {
        if (awaitWake(INTERVAL)) {
            return;
        }
        Admin client = admin == null ? connect.get() : admin;
        admin = client;
        client.describeCluster(new DescribeClusterOptions().timeoutMs((int) ANSWER_LIMIT.toMillis()))
                .clusterId()
                .get();
    }

    @Override
    protected void wake() {
        super.wake();
        finish();
    }

    @Override
    protected void finish() {
        Admin client = admin;
        if (client != null) {
            client.close(Duration.ZERO);
        }
    }
}
