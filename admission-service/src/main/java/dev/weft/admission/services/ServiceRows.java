package dev.weft.admission.services;

import static java.util.Objects.requireNonNull;

import dev.weft.admission.queues.PoolServices;
import dev.weft.admission.queues.QueueContents;
import dev.weft.contracts.bus.ServiceDefined;
import dev.weft.contracts.bus.ServiceEndpoints;
import dev.weft.contracts.json.Json;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Component;

/** The stored services. */
@Component
class ServiceRows implements QueueContents, PoolServices {
    private final JdbcTemplate jdbc;

    /**
     * @param revision the last that the allocator was sent
     * @param definition null once the service is deleted, and while its first revision is held
     * @param endpoints null until the allocator has told any
     */
    record Row(
            String name,
            long revision,
            @Nullable StoredService definition,
            @Nullable ServiceEndpoints endpoints,
            @Nullable HeldRevision held) {

        /** What users see and own: the definition, or else the held first revision. Empty if there is no such service. */
        Optional<StoredService> visible() {
            return Optional.ofNullable(definition)
                    .or(() -> Optional.ofNullable(held).map(first -> StoredService.of(first.next(), first.putAt())));
        }

        Row holding(@Nullable HeldRevision put) {
            return new Row(name, revision, definition, endpoints, put);
        }

        Optional<ServiceDefined> waiting() {
            return Optional.ofNullable(held).filter(HeldRevision::waits).map(HeldRevision::next);
        }

        /** The most GPUs that it may take of the queue, now or once its held revision is released. */
        int mostGpusIn(String queue) {
            return Stream.concat(Stream.ofNullable(definition).map(StoredService::current), waiting().stream())
                    .map(ServiceDefined::spec)
                    .filter(spec -> spec.queue().equals(queue))
                    .mapToInt(ServiceLimits::mostGpus)
                    .max()
                    .orElse(0);
        }
    }

    ServiceRows(JdbcTemplate jdbc) {
        this.jdbc = jdbc;
    }

    Optional<Row> find(String name) {
        return select("where name = ?", name).stream().findFirst();
    }

    /** Keeps out other changes until the transaction ends. A name that was never used gets a row to lock. */
    Row lock(String name) {
        jdbc.update("insert into service (name, revision) values (?, 0) on conflict do nothing", name);
        return select("where name = ? for update", name).get(0);
    }

    /** The queue's services. No other is put into it until the transaction ends. */
    List<Row> lockQueue(String queue) {
        jdbc.queryForList("select pg_advisory_xact_lock('service'::regclass::oid::int, hashtext(?))", queue);
        return select("where ? in (queue, held_queue)", queue);
    }

    /** The services whose held revision waits for a job that has since ended. */
    List<String> waitingForEndedJobs() {
        return jdbc.query("""
                select name from service
                where waits_for is not null
                  and cardinality(waits_for) > (select count(*) from job where id = any (service.waits_for) and ended_at is null)""", (row, number) -> row.getString(1));
    }

    /** Without the deleted ones. */
    List<Row> after(String name, int limit) {
        return select("where name > ? and coalesce(definition, held) is not null order by name limit ?", name, limit);
    }

    void save(Row row) {
        Optional<StoredService> definition = Optional.ofNullable(row.definition());
        Optional<HeldRevision> held = Optional.ofNullable(row.held());
        jdbc.update(
                """
                update service set revision = ?, queue = ?, definition = ?, endpoints = ?, held = ?, waits_for = ?, held_queue = ?
                where name = ?""",
                row.revision(),
                definition.map(known -> known.current().spec().queue()).orElse(null),
                definition.map(Json::write).orElse(null),
                row.endpoints() == null ? null : Json.write(row.endpoints()),
                held.map(Json::write).orElse(null),
                held.filter(HeldRevision::waits)
                        .map(put -> put.waitsFor().toArray(String[]::new))
                        .orElse(null),
                row.waiting().map(next -> next.spec().queue()).orElse(null),
                row.name());
    }

    @Override
    public Optional<String> in(String queue) {
        return select("where ? in (queue, held_queue) limit 1", queue).stream()
                .findFirst()
                .map(row -> "the service " + row.name());
    }

    @Override
    public List<Ceiling> ceilingsIn(String pool) {
        return select("where queue in (select name from queue where pool = ?) order by name", pool).stream()
                .map(row -> requireNonNull(row.definition()).current())
                .map(defined ->
                        new Ceiling(defined.service(), defined.spec().queue(), ServiceLimits.mostGpus(defined.spec())))
                .toList();
    }

    private List<Row> select(String clause, Object... values) {
        return jdbc.query(
                "select name, revision, definition, endpoints, held from service " + clause,
                (row, number) -> new Row(
                        row.getString(1),
                        row.getLong(2),
                        read(row.getString(3), StoredService.class),
                        read(row.getString(4), ServiceEndpoints.class),
                        read(row.getString(5), HeldRevision.class)),
                values);
    }

    private static <T> @Nullable T read(@Nullable String json, Class<T> type) {
        return json == null ? null : Json.read(json, type);
    }
}
