package dev.weft.platform.retention;

import dev.weft.platform.Worker;
import java.sql.Timestamp;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.springframework.jdbc.core.JdbcTemplate;

/** Deletes expired rows in short transactions, which wait for no writer. Copies of a service may sweep side by side. */
public final class Sweeper extends Worker {
    private static final int BATCH_ROWS = 1000;

    /**
     * Also the wait before the first sweep. After a long stop, duplicates still in the outboxes are then detected
     * before the rows that detect them are deleted.
     */
    private static final Duration INTERVAL = Duration.ofMinutes(10);

    /** The interval is waited out in rounds of this length, since one long round would look like a stuck thread. */
    private static final Duration ROUND = Duration.ofSeconds(1);

    private final JdbcTemplate jdbc;
    private final List<Expiry> expiries;
    private long dueNanos = System.nanoTime() + INTERVAL.toNanos();

    public Sweeper(String service, JdbcTemplate jdbc, List<Expiry> expiries) {
        super(service + "-sweeper");
        this.jdbc = jdbc;
        this.expiries = expiries;
    }

    /** Deletes at most one batch for each expiry, as of {@code now}, and says whether more may be left. */
    public boolean sweep(Instant now) {
        boolean more = false;
        for (Expiry expiry : expiries) {
            String delete = """
                    delete from %1$s where ctid = any (array(
                        select ctid from %1$s where %2$s limit ? for update skip locked))""".formatted(expiry.table(), expiry.expired());
            more |= jdbc.update(delete, Timestamp.from(now.minus(expiry.kept())), BATCH_ROWS) == BATCH_ROWS;
        }
        return more;
    }

    @Override
    protected void round() throws InterruptedException {
        if (System.nanoTime() - dueNanos < 0) {
            awaitWake(ROUND);
        } else if (!sweep(Instant.now())) {
            dueNanos = System.nanoTime() + INTERVAL.toNanos();
        }
    }
}
