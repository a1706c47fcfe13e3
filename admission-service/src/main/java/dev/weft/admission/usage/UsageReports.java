package dev.weft.admission.usage;

import dev.weft.admission.usage.UsageQuery.Facet;
import dev.weft.contracts.sharing.UsageReport;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Component;

/** Reads the ledger: the sums of what has ended, and what is running up to now. No ended attempt is read. */
@Component
class UsageReports {
    /**
     * Only the names of enum constants are put into this. Users' text is bound. Hosts measure by their own clocks, and may have
     * measured beyond the end that a lost attempt is given, so their sums are cut off at the time held.
     */
    private static final String REPORT = """
            select *, sum(gpu_hours) over (), sum(cost) over (), sum(cpu_hours) over (), sum(gib_hours) over (),
                sum(busy_hours) over (), sum(measured_hours) over () from (
                select %s, %s, sum(gpu_seconds) / 3600 as gpu_hours, sum(cost) as cost,
                    sum(cpu_seconds) / 3600 as cpu_hours, sum(gib_seconds) / 3600 as gib_hours,
                    case when sum(busy_seconds) is not null then least(sum(busy_seconds), sum(gpu_seconds)) / 3600 end as busy_hours,
                    least(coalesce(sum(measured_seconds), 0), sum(gpu_seconds)) / 3600 as measured_hours
                from (
                    select step, pool, queue, owner, class, gpu_seconds, cost, cpu_seconds, gib_seconds, busy_seconds, measured_seconds
                    from used where grain = ?
                    union all
                    select step, pool, queue, owner, class, gpu_seconds, cost, cpu_seconds, gib_seconds, null, null
                    from hold, slices(hold, ?, now()) where ended_at is null) as everything
                where step >= ?::timestamptz and step < ?::timestamptz %s
                group by 1, 2, 3, 4, 5) as report
            where gpu_hours is not null
            order by 1, 2, 3, 4, 5 offset ? limit ?""";

    private final JdbcTemplate jdbc;

    private record Line(
            UsageReport.Row row,
            double totalGpuHours,
            double totalCost,
            double totalCpuHours,
            double totalGibHours,
            @Nullable Double totalBusyHours,
            double totalMeasuredHours) {}

    UsageReports(JdbcTemplate jdbc) {
        this.jdbc = jdbc;
    }

    UsageReport read(UsageQuery query, int skip, int limit) {
        List<Object> values = new ArrayList<>(List.of(
                query.grain(),
                query.grain(),
                query.from().toString(),
                query.to().toString()));
        values.addAll(query.filters().values());
        values.addAll(List.of(skip, limit + 1));
        List<Line> lines = jdbc.query(sql(query), (row, number) -> line(row), values.toArray());
        return new UsageReport(
                lines.isEmpty() ? 0 : lines.get(0).totalGpuHours(),
                lines.isEmpty() ? 0 : lines.get(0).totalCost(),
                lines.isEmpty() ? 0 : lines.get(0).totalCpuHours(),
                lines.isEmpty() ? 0 : lines.get(0).totalGibHours(),
                lines.isEmpty() ? null : lines.get(0).totalBusyHours(),
                lines.isEmpty() ? 0 : lines.get(0).totalMeasuredHours(),
                lines.stream().limit(limit).map(Line::row).toList(),
                lines.size() > limit ? Integer.toString(skip + limit) : null);
    }

    private static String sql(UsageQuery query) {
        return REPORT.formatted(
                query.period() == UsageQuery.Period.ALL
                        ? "null::timestamptz"
                        : "date_trunc('" + query.period().wireName() + "', step, 'UTC')",
                Stream.of(Facet.values())
                        .map(facet -> query.groupBy().contains(facet) ? facet.column() : "null::text")
                        .collect(Collectors.joining(", ")),
                query.filters().keySet().stream()
                        .map(facet -> " and " + facet.column() + " = ?")
                        .collect(Collectors.joining()));
    }

    private static Line line(ResultSet row) throws SQLException {
        Timestamp period = row.getTimestamp(1);
        return new Line(
                new UsageReport.Row(
                        period == null ? null : period.toInstant(),
                        row.getString(2),
                        row.getString(3),
                        row.getString(4),
                        row.getString(5),
                        row.getDouble(6),
                        row.getDouble(7),
                        row.getDouble(8),
                        row.getDouble(9),
                        numberOrNull(row, 10),
                        row.getDouble(11)),
                row.getDouble(12),
                row.getDouble(13),
                row.getDouble(14),
                row.getDouble(15),
                numberOrNull(row, 16),
                row.getDouble(17));
    }

    private static @Nullable Double numberOrNull(ResultSet row, int column) throws SQLException {
        double value = row.getDouble(column);
        return row.wasNull() ? null : value;
    }
}
