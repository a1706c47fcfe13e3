package dev.weft.admission.usage;

import dev.weft.contracts.input.Spreadsheets;
import dev.weft.contracts.json.WireName;
import dev.weft.contracts.sharing.UsageReport;
import dev.weft.platform.web.ApiException;
import dev.weft.platform.web.QueryRules;
import jakarta.servlet.http.HttpServletRequest;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** The ledger, as pages of JSON or as one CSV file. */
@RestController
class UsageRoutes {
    private static final int MAX_CSV_ROWS = 200_000;
    private static final int CSV_DECIMALS = 6;

    private final UsageReports reports;

    private enum Format implements WireName {
        JSON,
        CSV
    }

    UsageRoutes(UsageReports reports) {
        this.reports = reports;
    }

    @GetMapping("/v1/usage")
    ResponseEntity<?> usage(
            @RequestParam(defaultValue = "json") String format,
            @RequestParam(defaultValue = QueryRules.DEFAULT_LIMIT) int limit,
            @RequestParam(defaultValue = "0") int cursor,
            HttpServletRequest request) {
        QueryRules.allowOnly(
                request, "from", "to", "period", "groupBy", "pool", "queue", "user", "class", "format", "limit",
                "cursor");
        QueryRules.checkLimit(limit);
        if (cursor < 0) {
            throw ApiException.invalid("cursor", "cannot be \"" + cursor + "\"");
        }
        UsageQuery query = UsageQuery.read(
                name -> Optional.ofNullable(request.getParameterValues(name)).map(values -> String.join(",", values)));
        if (QueryRules.choice(Format.class, "format", format) == Format.JSON) {
            return ResponseEntity.ok(reports.read(query, cursor, limit));
        }
        UsageReport whole = reports.read(query, 0, MAX_CSV_ROWS);
        if (whole.next() != null) {
            throw new ApiException(
                    HttpStatus.UNPROCESSABLE_CONTENT,
                    "too_many_rows",
                    "a CSV file may have " + MAX_CSV_ROWS + " rows; narrow from and to, or take a longer period");
        }
        return ResponseEntity.ok()
                .contentType(MediaType.valueOf("text/csv;charset=UTF-8"))
                .body(csv(whole));
    }

    static String csv(UsageReport report) {
        return report.items().stream()
                .map(row -> String.join(
                                ",",
                                cell(row.period()),
                                cell(row.pool()),
                                cell(row.queue()),
                                cell(row.user()),
                                cell(row.useClass()),
                                number(row.gpuHours()),
                                number(row.cost()),
                                number(row.cpuHours()),
                                number(row.memoryGibHours()),
                                row.busyGpuHours() == null ? "" : number(row.busyGpuHours()),
                                number(row.measuredGpuHours()))
                        + "\r\n")
                .collect(Collectors.joining(
                        "",
                        "period,pool,queue,user,class,gpuHours,cost,cpuHours,memoryGibHours,busyGpuHours,measuredGpuHours\r\n",
                        ""));
    }

    /**
     * Quotes a cell, and keeps it from running as a formula. The API accepts no name that needs this, but one may reach
     * the bus in another way.
     */
    private static String cell(@Nullable Object value) {
        String text = value == null ? "" : Spreadsheets.inert(value.toString());
        return text.matches("[^\",;\\r\\n]*") ? text : '"' + text.replace("\"", "\"\"") + '"';
    }

    private static String number(double value) {
        return BigDecimal.valueOf(value)
                .setScale(CSV_DECIMALS, RoundingMode.HALF_EVEN)
                .toPlainString();
    }
}
