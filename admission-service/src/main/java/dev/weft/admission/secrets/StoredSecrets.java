package dev.weft.admission.secrets;

import static java.util.Objects.requireNonNullElse;

import dev.weft.admission.queues.QueueContents;
import dev.weft.admission.queues.QueueTable;
import dev.weft.contracts.access.HostProtocol;
import dev.weft.contracts.access.Role;
import dev.weft.contracts.access.SecretView;
import dev.weft.contracts.api.Page;
import dev.weft.platform.web.ApiException;
import dev.weft.platform.web.Caller;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

/** The stored secrets. Each is its owner's alone, or shared with one queue. */
@Service
class StoredSecrets implements QueueContents {
    private static final String COLUMNS = "name, coalesce(queue, ''), owner, updated_at";

    /** Orders the list, and is its cursor. No name holds a space. */
    private static final String SORT_KEY = "(name || ' ' || coalesce(queue, '') || ' ' || owner) collate \"C\"";

    private final JdbcTemplate jdbc;
    private final SecretCipher cipher;
    private final QueueTable queues;

    StoredSecrets(JdbcTemplate jdbc, SecretCipher cipher, QueueTable queues) {
        this.queues = queues;
        this.jdbc = jdbc;
        this.cipher = cipher;
    }

    /** Without a queue it is the caller's own. A shared one that an admin replaces stays its owner's. */
    @Transactional
    SecretView put(String name, @Nullable String queue, String value, Caller caller) {
        if (queue != null) {
            queues.usedBy(caller, queue);
        }
        String sameSecret =
                queue == null ? "(name, owner) where queue is null" : "(name, queue) where queue is not null";
        return jdbc
                .query(
                        """
                        insert into secret (name, queue, owner, updated_at, sealed) values (?, ?, ?, now(), ?)
                        on conflict %s do update set updated_at = now(), sealed = excluded.sealed
                        where ? or secret.owner = excluded.owner
                        returning %s""".formatted(sameSecret, COLUMNS),
                        (row, number) -> view(row),
                        name,
                        queue,
                        caller.user(),
                        cipher.encrypt(value, label(name, requireNonNullElse(queue, ""), caller.user())),
                        caller.role() == Role.ADMIN)
                .stream()
                .findFirst()
                .orElseThrow(() -> anotherUsers(name));
    }

    Page<SecretView> list(String after, int limit, Caller caller) {
        return Page.first(
                limit,
                visibleTo(caller, SORT_KEY + " > ?", after, limit + 1),
                last -> String.join(" ", last.name(), last.queue(), last.user()));
    }

    /** Where the name fits several, it means the caller's own, and then one that the caller has shared. */
    void delete(String name, @Nullable String queue, @Nullable String user, Caller caller) {
        List<SecretView> named = visibleTo(caller, "name = ?", name, Integer.MAX_VALUE).stream()
                .filter(secret -> queue == null || secret.queue().equals(queue))
                .filter(secret -> user == null || secret.user().equals(user))
                .toList();
        if (named.isEmpty()) {
            throw new ApiException(HttpStatus.NOT_FOUND, HostProtocol.NO_SUCH_SECRET, "there is no secret " + name);
        }
        String whose = requireNonNullElse(user, caller.user());
        List<SecretView> meant = Stream.<Predicate<SecretView>>of(
                        secret -> secret.user().equals(whose) && secret.queue().isEmpty(),
                        secret -> secret.user().equals(whose),
                        secret -> true)
                .map(rule -> named.stream()
                        .filter(rule.and(secret -> caller.actsFor(secret.user())))
                        .toList())
                .filter(found -> !found.isEmpty())
                .findFirst()
                .orElseThrow(() -> anotherUsers(name));
        if (meant.size() > 1) {
            throw new ApiException(
                    HttpStatus.CONFLICT,
                    "ambiguous_secret",
                    meant.size() + " secrets have the name " + name + ": say which, by its queue or its user");
        }
        jdbc.update(
                "delete from secret where name = ? and coalesce(queue, '') = ? and owner = ?",
                name,
                meant.get(0).queue(),
                meant.get(0).user());
    }

    /**
     * The secrets of this name that a user's work in a queue may use. The user's own is first, so that nobody can
     * replace it by sharing another.
     */
    List<SecretView> usable(String name, String user, String queue) {
        return jdbc.query(
                "select " + COLUMNS
                        + " from secret where name = ? and (queue = ? or (queue is null and owner = ?)) order by queue nulls first",
                (row, number) -> view(row),
                name,
                queue,
                user);
    }

    /** Empty if it has been deleted since it was found. */
    Optional<String> value(SecretView secret) {
        return jdbc
                .query(
                        "select sealed from secret where name = ? and coalesce(queue, '') = ? and owner = ?",
                        (row, number) -> row.getBytes(1),
                        secret.name(),
                        secret.queue(),
                        secret.user())
                .stream()
                .findFirst()
                .map(bytes -> cipher.decrypt(bytes, label(secret.name(), secret.queue(), secret.user()))
                        .orElseThrow(() -> new ApiException(
                                HttpStatus.UNPROCESSABLE_CONTENT,
                                HostProtocol.NO_SUCH_SECRET,
                                "the secret " + secret.name() + " was stored under another key: store it again")));
    }

    @Override
    public Optional<String> in(String queue) {
        return jdbc
                .query(
                        "select name from secret where queue = ? limit 1",
                        (row, number) -> "the secret " + row.getString(1),
                        queue)
                .stream()
                .findFirst();
    }

    @Override
    public boolean needsThePool() {
        return false;
    }

    /** An admin sees all. Anyone else sees those of their queues, and a user those that they own. */
    private List<SecretView> visibleTo(Caller caller, String condition, String value, int most) {
        return jdbc.query(
                "select %s from secret where %s and (? or (? and owner = ?) or queue = any (?)) order by %s limit ?"
                        .formatted(COLUMNS, condition, SORT_KEY),
                (row, number) -> view(row),
                value,
                caller.role() == Role.ADMIN,
                caller.actsFor(caller.user()),
                caller.user(),
                queues.openTo(caller).toArray(String[]::new),
                most);
    }

    private static SecretView view(ResultSet row) throws SQLException {
        return new SecretView(
                row.getString(1),
                row.getString(2),
                row.getString(3),
                row.getTimestamp(4).toInstant());
    }

    /** No queue's name holds a colon. */
    private static String label(String name, String queue, String owner) {
        return (queue.isEmpty() ? "user:" + owner : queue) + "/" + name;
    }

    private static ApiException anotherUsers(String name) {
        return ApiException.forbidden("the secret " + name + " is another user's");
    }
}
