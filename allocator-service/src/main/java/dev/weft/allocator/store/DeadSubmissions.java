package dev.weft.allocator.store;

import dev.weft.contracts.bus.DeadLetter;
import dev.weft.contracts.bus.JobCancelled;
import dev.weft.contracts.bus.JobChanged;
import dev.weft.contracts.bus.Topic;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.Reason;
import dev.weft.contracts.json.Json;
import dev.weft.platform.outbox.Outbox;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Component;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;

/** Fails the job of a submission that became a dead letter, which would otherwise stay queued for ever. */
@Component
public class DeadSubmissions {
    private static final Pattern NAME = Pattern.compile("[A-Za-z0-9][\\w.-]{0,199}");

    private final JdbcTemplate jdbc;
    private final Outbox outbox;

    DeadSubmissions(JdbcTemplate jdbc, Outbox outbox) {
        this.jdbc = jdbc;
        this.outbox = outbox;
    }

    /**
     * The job is stored as ended, so a valid copy of the submission that comes later does not run. If one came earlier,
     * nothing changes.
     */
    public void fail(DeadLetter letter) {
        Map<String, String> fields = leadingNames(letter.payload());
        String pool = fields.get("pool");
        String id = fields.get("jobId");
        if (!letter.source().startsWith(Topic.SUBMISSIONS.topicName())
                || !"job_submitted".equals(fields.get("kind"))
                || pool == null
                || id == null) {
            return;
        }
        fail(
                pool,
                id,
                "the allocator could not take the job in; %s on %s says why"
                        .formatted(letter.source(), Topic.DEAD_LETTERS.topicName()));
    }

    void fail(String pool, String id, String why) {
        var status = new JobChanged(pool, id, 1, JobState.FAILED, new Reason("dead_letter", why), List.of(), 0);
        if (jdbc.update(
                        "insert into job (id, pool, last_status) values (?, ?, ?) on conflict do nothing",
                        id,
                        pool,
                        Json.write(status))
                == 1) {
            outbox.add(List.of(status));
            // The lost submission would have ended the job's hold. Only the pool's leader may change the pool, so send
            // it a cancellation.
            if (!jdbc.queryForList("select from held_job where id = ?", id).isEmpty()) {
                outbox.add(List.of(new JobCancelled(pool, id)));
            }
        }
    }

    /** The top-level fields whose values are valid names, up to the point where the payload cannot be parsed. */
    private static Map<String, String> leadingNames(String payload) {
        Map<String, String> fields = new HashMap<>();
        try (JsonParser json = Json.MAPPER.createParser(payload)) {
            json.nextToken();
            for (String name = json.nextName(); name != null; name = json.nextName()) {
                if (json.nextToken() == JsonToken.VALUE_STRING
                        && NAME.matcher(json.getString()).matches()) {
                    fields.put(name, json.getString());
                }
                json.skipChildren();
            }
        } catch (JacksonException cutOrDamaged) {
            // A submission names its job before its spec, so what was read may be enough.
        }
        return fields;
    }
}
