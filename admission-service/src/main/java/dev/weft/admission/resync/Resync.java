package dev.weft.admission.resync;

import dev.weft.contracts.bus.DeadLetter;
import dev.weft.contracts.bus.JobChanged;
import dev.weft.contracts.bus.Message;
import dev.weft.contracts.bus.ReplicaChanged;
import dev.weft.contracts.bus.Topic;
import dev.weft.contracts.json.Json;
import dev.weft.platform.Worker;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Component;
import org.springframework.transaction.support.TransactionTemplate;
import tools.jackson.core.JacksonException;

/** Watches the dead letters of all services, and has admission's state sent again after one that may have lost some. */
@Component
public class Resync extends Worker {
    private static final Duration FIRST_PAUSE = Duration.ofSeconds(1);

    /** What is sent again may become a dead letter again, so the pause grows for as long as they keep coming. */
    private static final Duration LONGEST_PAUSE = Duration.ofMinutes(5);

    /** The other topics hold reports, sets and forecasts, which are renewed anyway. */
    private static final List<Topic> STATE_TOPICS = List.of(Topic.SUBMISSIONS, Topic.DECISIONS, Topic.FLEET);

    /** The source that a migration notes when the pools' rules have gained a field. Nothing else need be sent for it. */
    private static final String RULES = "rules";

    private final StateResender resender;
    private final JdbcTemplate jdbc;
    private final TransactionTemplate transactions;
    private Duration pause = FIRST_PAUSE;

    Resync(StateResender resender, JdbcTemplate jdbc, TransactionTemplate transactions) {
        super("admission-resync");
        this.resender = resender;
        this.jdbc = jdbc;
        this.transactions = transactions;
    }

    /** Notes a batch's dead letters in its transaction, and returns the batch with the statuses that they hold. */
    public List<Message> noteDeadLetters(List<Message> messages) {
        List<Message> all = new ArrayList<>(messages);
        for (DeadLetter letter : Message.among(messages, DeadLetter.class)) {
            if (STATE_TOPICS.stream().anyMatch(topic -> letter.source().startsWith(topic.topicName()))) {
                jdbc.update("insert into resync_due values (?) on conflict do nothing", letter.source());
                statusIn(letter).ifPresent(all::add);
            }
        }
        return all;
    }

    /**
     * Release 0.1.0 did not keep unusable messages or jobs' last statuses, so one of its dead letters may hold the only
     * copy of a status.
     */
    private Optional<Message> statusIn(DeadLetter letter) {
        try {
            return Stream.ofNullable(Json.read(letter.payload(), Message.class))
                    .filter(message -> message instanceof JobChanged || message instanceof ReplicaChanged)
                    .filter(status -> jdbc.queryForList("select from set_aside where payload = ?", Json.write(status))
                            .isEmpty())
                    .findFirst();
        } catch (JacksonException cutOrDamaged) {
            return Optional.empty();
        }
    }

    @Override
    protected void round() throws InterruptedException {
        if (awaitWake(pause)) {
            return;
        }
        boolean wasDue = Boolean.TRUE.equals(transactions.execute(status -> {
            List<String> sources =
                    jdbc.query("delete from resync_due returning source", (row, number) -> row.getString(1));
            if (sources.equals(List.of(RULES))) {
                resender.sendRules();
            } else if (!sources.isEmpty()) {
                resender.send();
            }
            return !sources.isEmpty();
        }));
        pause = wasDue ? Collections.min(List.of(pause.multipliedBy(2), LONGEST_PAUSE)) : FIRST_PAUSE;
    }
}
