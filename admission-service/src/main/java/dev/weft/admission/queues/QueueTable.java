package dev.weft.admission.queues;

import dev.weft.contracts.access.Role;
import dev.weft.contracts.json.Json;
import dev.weft.contracts.sharing.QueueSpec;
import dev.weft.contracts.sharing.QueueView;
import dev.weft.platform.web.ApiException;
import dev.weft.platform.web.Caller;
import java.util.List;
import java.util.Optional;
import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Component;

/** The stored queues. */
@Component
public class QueueTable {
    private final JdbcTemplate jdbc;

    QueueTable(JdbcTemplate jdbc) {
        this.jdbc = jdbc;
    }

    /**
     * The queue that a request's field {@code queue} names, if the caller is a member or an admin. It cannot be changed or
     * deleted until the current transaction ends.
     */
    public QueueSpec usedBy(Caller caller, String name) {
        QueueSpec queue = first("where name = ? for share", name)
                .orElseThrow(() -> new ApiException(
                        HttpStatus.UNPROCESSABLE_CONTENT, "no_such_queue", "there is no queue " + name, "queue"));
        if (!admits(queue, caller)) {
            throw new ApiException(
                    HttpStatus.FORBIDDEN,
                    "not_a_member",
                    caller.user() + " is not a member of the queue " + name,
                    "queue");
        }
        return queue;
    }

    /** The names of the queues that the caller may use. */
    public List<String> openTo(Caller caller) {
        return select("").stream()
                .filter(queue -> admits(queue.spec(), caller))
                .map(QueueView::name)
                .toList();
    }

    /** The names of the queues that have the caller among their {@code admins}. */
    public List<String> managedBy(Caller caller) {
        return select("").stream()
                .filter(queue -> hasAdmin(queue.spec(), caller))
                .map(QueueView::name)
                .toList();
    }

    public boolean isManagedBy(Caller caller, String name) {
        return find(name).filter(queue -> hasAdmin(queue, caller)).isPresent();
    }

    /** As with owners, only the role user counts: a viewer of the same name does not. */
    private static boolean hasAdmin(QueueSpec queue, Caller caller) {
        return caller.role() == Role.USER && queue.admins().contains(caller.user());
    }

    private static boolean admits(QueueSpec queue, Caller caller) {
        return caller.role() == Role.ADMIN
                || queue.members() == null
                || queue.members().contains(caller.user())
                || hasAdmin(queue, caller);
    }

    /** Refuses a name that no queue has. The queue cannot be deleted until the current transaction ends. */
    public void require(String name) {
        if (first("where name = ? for key share", name).isEmpty()) {
            throw SharingUpdates.missing("queue", name);
        }
    }

    public Optional<QueueSpec> find(String name) {
        return first("where name = ?", name);
    }

    /** Waits for the requests that are using the queue, and keeps out new ones. */
    Optional<QueueSpec> lock(String name) {
        return first("where name = ? for update", name);
    }

    List<QueueView> after(String name, int limit) {
        return select("where name > ? order by name limit ?", name, limit);
    }

    List<QueueView> inPool(String pool) {
        return select("where pool = ? order by name", pool);
    }

    /** The webhook is left to {@link QueueWebhooks}, so no spec that is read from here holds its URL. */
    void save(String name, QueueSpec queue) {
        jdbc.update(
                "insert into queue values (?, ?, ?) on conflict (name) do update set pool = excluded.pool, spec = excluded.spec",
                name,
                queue.pool(),
                Json.write(queue.withWebhook(null)));
    }

    void delete(String name) {
        jdbc.update("delete from queue where name = ?", name);
    }

    private Optional<QueueSpec> first(String clause, String name) {
        return select(clause, name).stream().findFirst().map(QueueView::spec);
    }

    private List<QueueView> select(String clause, Object... values) {
        return jdbc.query(
                "select name, spec from queue " + clause,
                (row, number) -> new QueueView(row.getString(1), Json.read(row.getString(2), QueueSpec.class), null),
                values);
    }
}
