package dev.weft.admission.jobs;

import dev.weft.contracts.jobs.JobEvent;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.json.Json;
import dev.weft.platform.web.ApiException;
import dev.weft.platform.web.QueryRules;
import jakarta.servlet.http.HttpServletRequest;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Picks jobs, or their events. An empty or null part matches all, and a job must have each of the labels. */
record JobFilter(
        List<JobState> states,
        @Nullable String queue,
        @Nullable String user,
        @Nullable String array,
        List<Map.Entry<String, String>> labels) {

    /** Conditions on the table {@code job}, with their parameters. */
    record Sql(String conditions, List<Object> values) {
        Sql and(String condition, @Nullable Object value) {
            if (value == null) {
                return this;
            }
            List<Object> all = new ArrayList<>(values);
            all.add(value);
            return new Sql(conditions + " and " + condition, all);
        }
    }

    static JobFilter of(HttpServletRequest request) {
        return new JobFilter(
                separated(request, "state").stream()
                        .map(name -> QueryRules.choice(JobState.class, "state", name))
                        .toList(),
                single(request, "queue"),
                single(request, "user"),
                single(request, "array"),
                repeated(request, "label").stream().map(JobFilter::label).toList());
    }

    static JobFilter inArray(String id, List<JobState> states) {
        return new JobFilter(states, null, null, id, List.of());
    }

    /** The values of a parameter that may be repeated, or hold several with commas between them. */
    static List<String> separated(HttpServletRequest request, String name) {
        return repeated(request, name).stream()
                .filter(value -> !value.isEmpty())
                .flatMap(value -> Stream.of(value.split(",", -1)))
                .map(String::strip)
                .toList();
    }

    private static List<String> repeated(HttpServletRequest request, String name) {
        return List.of(request.getParameterMap().getOrDefault(name, new String[0]));
    }

    private static @Nullable String single(HttpServletRequest request, String name) {
        if (repeated(request, name).size() > 1) {
            throw ApiException.invalid(name, "may be given only once");
        }
        return request.getParameter(name);
    }

    private static Map.Entry<String, String> label(String pair) {
        int equals = pair.indexOf('=');
        if (equals < 1) {
            throw ApiException.invalid("label", "must be KEY=VALUE, not \"" + pair + "\"");
        }
        return Map.entry(pair.substring(0, equals), pair.substring(equals + 1));
    }

    /** Selects either the heads of arrays, or the jobs that really run. */
    Sql sql(boolean heads) {
        String inStates = states.isEmpty()
                ? ""
                : states.stream()
                        .map(state -> "'" + state.name() + "'")
                        .collect(Collectors.joining(", ", " and state in (", ")"));
        Sql sql = new Sql((heads ? "head" : "not head") + inStates, List.of())
                .and("queue = ?", queue)
                .and("owner = ?", user)
                .and("array_id = ?", array);
        for (Map.Entry<String, String> label : labels) {
            sql = sql.and("labels @> cast(? as jsonb)", Json.write(Map.ofEntries(label)));
        }
        return sql;
    }

    /** Picks at least the newest {@code count} of those before a position. */
    Sql newest(boolean heads, @Nullable Long before, int count) {
        if (heads || states.isEmpty() || !equals(new JobFilter(states, null, null, null, List.of()))) {
            return sql(heads).and("position < ?", before);
        }
        // For a common state, PostgreSQL would scan backwards from the newest job, through the whole queue. This
        // ordering can only be served by the index on state, which avoids that.
        String newestInState = """
                (select position from job where not head and state >= '%1$s' and (state, position) < ('%1$s', %2$s)
                 order by state desc, position desc limit %3$s)""";
        return new Sql(
                states.stream()
                        .distinct()
                        .map(state ->
                                newestInState.formatted(state.name(), before == null ? Long.MAX_VALUE : before, count))
                        .collect(Collectors.joining(" union all ", "position = any (array(", "))")),
                List.of());
    }

    boolean matches(JobEvent event) {
        return (states.isEmpty() || (event.changesState() && states.contains(event.state())))
                && (queue == null || queue.equals(event.queue()))
                && (user == null || user.equals(event.user()))
                && (array == null || array.equals(event.arrayId()))
                && event.labels().entrySet().containsAll(labels);
    }
}
