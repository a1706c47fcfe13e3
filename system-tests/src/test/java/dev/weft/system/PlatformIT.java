package dev.weft.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weft.contracts.bus.JobCancelled;
import dev.weft.contracts.bus.Topic;
import dev.weft.platform.Worker;
import dev.weft.platform.inbox.Fence;
import dev.weft.platform.inbox.FencedException;
import dev.weft.platform.outbox.Outbox;
import dev.weft.platform.outbox.OutboxRelay;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.serialization.StringSerializer;
import org.flywaydb.core.Flyway;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.health.contributor.Status;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.kafka.core.DefaultKafkaProducerFactory;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.transaction.support.TransactionTemplate;

/** The fence and the outbox, on real servers. */
class PlatformIT {
    private static Servers servers;
    private static JdbcTemplate jdbc;
    private static TransactionTemplate transactions;

    @BeforeAll
    static void start(@TempDir Path folder) throws Exception {
        servers = Servers.start(folder);
        var database = new DriverManagerDataSource(servers.url(), servers.user(), servers.password());
        Flyway.configure()
                .dataSource(database)
                .locations("classpath:db/platform")
                .load()
                .migrate();
        jdbc = new JdbcTemplate(database);
        transactions = new TransactionTemplate(new DataSourceTransactionManager(database));
        try (Admin admin = Admin.create(servers.kafkaClient())) {
            admin.createTopics(List.of(new NewTopic(Topic.SUBMISSIONS.topicName(), Topic.PARTITIONS, (short) 1)))
                    .all()
                    .get();
        }
    }

    @AfterAll
    static void stop() throws Exception {
        servers.close();
    }

    @Test
    void aDeposedLeaderWritesNothing() {
        var fence = new Fence(jdbc, transactions);
        long old = fence.take(0);
        fence.commit(0, old, Map.of("topic", 5L), () -> {});
        long next = fence.take(0);

        assertThatThrownBy(() -> fence.commit(0, old, Map.of("topic", 9L), () -> {}))
                .isInstanceOf(FencedException.class);
        assertThat(next).isGreaterThan(old);
        assertThat(fence.offsets(0)).isEqualTo(Map.of("topic", 5L));
    }

    @Test
    void offsetsAreCommittedWithTheStateOrNotAtAll() {
        var fence = new Fence(jdbc, transactions);
        long epoch = fence.take(1);
        assertThatThrownBy(() -> fence.commit(1, epoch, Map.of("topic", 5L), () -> jdbc.execute("select 1 / 0")))
                .hasMessageContaining("division by zero");
        assertThat(fence.offsets(1)).isEmpty();
    }

    @Test
    void theRelaySendsARowThatCommitsLateAndNoneThatRollsBack() {
        var producers = new DefaultKafkaProducerFactory<>(
                servers.kafkaClient(), new StringSerializer(), new StringSerializer());
        var relay = new OutboxRelay("test", jdbc, transactions, new KafkaTemplate<>(producers));
        var outbox = new Outbox(jdbc, relay::wake);
        var bus = new Bus(servers);
        relay.start();
        try {
            transactions.executeWithoutResult(status -> {
                outbox.add(List.of(new JobCancelled("pool", "rolled-back")));
                status.setRollbackOnly();
            });
            transactions.executeWithoutResult(slow -> {
                outbox.add(List.of(new JobCancelled("pool", "first-id")));
                CompletableFuture.runAsync(() -> transactions.executeWithoutResult(
                                quick -> outbox.add(List.of(new JobCancelled("pool", "second-id")))))
                        .join();
                bus.awaitMessages(Topic.SUBMISSIONS, JobCancelled.class, sent -> !sent.isEmpty());
            });
            assertThat(bus.awaitMessages(Topic.SUBMISSIONS, JobCancelled.class, sent -> sent.size() >= 2))
                    .extracting(JobCancelled::jobId)
                    .containsExactly("second-id", "first-id");
            Caller.patiently()
                    .until(() -> jdbc.queryForList("select id from outbox").isEmpty());
        } finally {
            relay.stop();
            producers.destroy();
        }
    }

    @Test
    void aWorkerThatAnErrorHasEndedIsUnhealthy() {
        var worker = new Worker("doomed") {
            @Override
            protected void round() {
                Thread.currentThread().setUncaughtExceptionHandler((thread, expected) -> {});
                throw new StackOverflowError();
            }

            @Override
            protected void wake() {}
        };
        assertThat(worker.health().getStatus()).isEqualTo(Status.UP);

        worker.start();

        Caller.patiently().until(() -> worker.health().getStatus().equals(Status.DOWN));
    }
}
