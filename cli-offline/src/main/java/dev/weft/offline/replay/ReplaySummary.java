package dev.weft.offline.replay;

import dev.weft.client.console.Table;
import dev.weft.client.console.Text;
import dev.weft.simulator.trace.Trace;
import java.io.PrintWriter;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** A replay's results, for a terminal. */
final class ReplaySummary {
    private ReplaySummary() {}

    static void print(Findings findings, PrintWriter out) {
        out.println(findings.headline());
        Table table = under(findings.scoreHeadings());
        for (Findings.Entry entry : findings.entries()) {
            table.row(Stream.concat(entry.scores().stream(), Stream.of(entry.meaning()))
                    .toArray());
        }
        table.print(out);
        findings.predictions().ifPresent(held -> {
            out.println();
            out.println(held);
        });
        if (!findings.riskRows().isEmpty()) {
            out.println();
            Table risks = under(Findings.RISK_HEADINGS);
            findings.riskRows().forEach(row -> risks.row(row.toArray()));
            risks.print(out);
        }
        printReading(findings.trace(), findings.notes(), out);
    }

    private static Table under(List<String> headings) {
        return new Table()
                .row(headings.stream()
                        .map(heading -> heading.toUpperCase(Locale.ROOT))
                        .toArray());
    }

    /** The rows that were left out, and the notes. */
    static void printReading(Trace trace, List<String> notes, PrintWriter out) {
        if (!trace.skipped().isEmpty()) {
            out.println();
            out.println("Skipped " + Findings.count(trace.skippedRows(), "row") + ":");
            var table = new Table();
            for (Trace.Skipped skipped : trace.skipped()) {
                table.row(
                        "",
                        String.format(Locale.ROOT, "%,d", skipped.rows()),
                        skipped.reason().wording(),
                        skipped.where());
            }
            table.print(out);
        }
        if (!notes.isEmpty()) {
            out.println();
            notes.forEach(note -> out.println(Text.printable(note)));
        }
        out.flush();
    }
}
