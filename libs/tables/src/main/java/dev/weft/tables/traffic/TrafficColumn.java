package dev.weft.tables.traffic;

import dev.weft.tables.Column;
import java.util.List;

/** The columns of a traffic file, and the headings that they go by. */
enum TrafficColumn implements Column {
    TIME("minute minutes min time timestamp datetime date ts time_utc timestamp_utc timestamp_ms epoch unix_time"),
    REQUESTS("requests request_count num_requests count"),
    PER_SECOND("rps qps requests_per_second requests_per_sec requests/s requests/sec req/sec"),
    PER_MINUTE("rpm requests_per_minute requests_per_min requests/min req/min"),
    /** Values whose heading does not say whether they are counts or rates. */
    VALUE("value values"),
    CONCURRENCY("concurrency");

    /** The columns that can give the requests. Of several in one file, the earliest in this list is used. */
    static final List<TrafficColumn> OF_REQUESTS = List.of(REQUESTS, PER_SECOND, PER_MINUTE, VALUE);

    private final String headings;

    TrafficColumn(String headings) {
        this.headings = headings;
    }

    @Override
    public List<String> headings() {
        return List.of(headings.split(" ", -1));
    }
}
