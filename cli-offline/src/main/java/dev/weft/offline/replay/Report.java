package dev.weft.offline.replay;

import dev.weft.offline.svg.Svg;
import dev.weft.simulator.trace.Trace;
import java.time.ZonedDateTime;
import java.util.List;
import java.util.Locale;

/** A replay's results as one HTML page, which has no script and loads nothing. */
final class Report {
    /** The colours are Okabe and Ito's, which stay apart for colour-blind readers. */
    private static final String HEAD = """
            <!DOCTYPE html>
            <html lang="en">
            <meta charset="utf-8">
            <meta name="viewport" content="width=device-width, initial-scale=1">
            <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
            <style>
            :root { color-scheme: light dark; --ink: #1c2330; --soft: #5b6575; --rule: #dde1e8; --paper: #fff }
            @media (prefers-color-scheme: dark) {
              :root { --ink: #e6e9ef; --soft: #a0a9b8; --rule: #343b48; --paper: #161a22 }
            }
            body { font: 15px/1.5 system-ui, sans-serif; color: var(--ink); background: var(--paper);
              max-width: 1080px; margin: 2rem auto; padding: 0 1rem }
            h1 { font-size: 1.6rem; margin: 0; overflow-wrap: anywhere }
            h2 { font-size: 1.15rem; margin: 2rem 0 .5rem }
            h3 { font-size: 1rem; margin: 0; color: var(--ink) }
            p, figcaption, th, .soft { color: var(--soft) }
            .scroll { overflow-x: auto }
            table { border-collapse: collapse; font-variant-numeric: tabular-nums }
            th, td { padding: .35rem 1.4rem .35rem 0; border-bottom: 1px solid var(--rule); text-align: right;
              white-space: nowrap }
            .text { text-align: left }
            .plots { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(100%, 420px), 1fr)); gap: 1.5rem 2rem }
            .legend { position: sticky; top: 0; background: var(--paper); padding: .5rem 0; margin-top: 1rem }
            .legend span { margin-right: 1.5rem; white-space: nowrap }
            figure { margin: 0; break-inside: avoid }
            svg { width: 100%; margin-top: .5rem }
            svg text { font-size: 12px; fill: var(--soft) }
            svg line { stroke: var(--rule) }
            polyline { fill: none; stroke: var(--series); stroke-width: 1.5; stroke-linejoin: round }
            polyline.fast { stroke-width: 2.5 }
            polyline.actual { stroke-dasharray: 5 3 }
            rect { fill: var(--series) }
            i { display: inline-block; width: .8em; height: .8em; margin-right: .45em; background: var(--series);
              print-color-adjust: exact }
            .fast { --series: #0072b2 } .fifo { --series: #d55e00 }
            .backfill { --series: #009e73 } .daily { --series: #cc79a7 } .actual { --series: #8a8f99 }
            </style>
            """;

    private final Svg page = new Svg();
    private final Findings findings;

    private Report(Findings findings) {
        this.findings = findings;
    }

    static String html(String source, Findings findings) {
        var report = new Report(findings);
        report.title(source);
        report.scores();
        report.deadlineRisks();
        report.plots();
        report.reading();
        return HEAD + report.page + "</html>\n";
    }

    private void title(String source) {
        ZonedDateTime origin = findings.trace().origin();
        page.add("<title>Weft replay of %s</title>", source);
        page.add("<h1>Weft replay of %s</h1>", source);
        page.add("<p>%s%s.</p>", findings.headline(), origin == null ? "" : ", from " + origin.toLocalDate());
    }

    private void scores() {
        page.add("<div class=\"scroll\"><table><tr>");
        List<String> headings = findings.scoreHeadings();
        page.add("<th class=\"text\">%s</th>", headings.get(0));
        headings.stream().skip(1).forEach(heading -> page.add("<th>%s</th>", heading));
        page.add("<td></td></tr>");
        for (Findings.Entry entry : findings.entries()) {
            page.add("<tr><td class=\"text\"><i class=\"%s\"></i>%s</td>", entry.key(), entry.key());
            entry.scores().stream().skip(1).forEach(score -> page.add("<td>%s</td>", score));
            page.add("<td class=\"text soft\">%s</td></tr>", entry.meaning());
        }
        page.add("</table></div>");
        findings.predictions().ifPresent(held -> page.add("<p>%s</p>", held));
        page.add("<p>A job's delay is its end, less its submission and its run time. Multi-host jobs are those wider"
                + " than one host. Utilization is the share of GPU time that did work. A replay takes all GPUs as"
                + " alike and always up, and knows nothing of a site's limits, CPUs or memory, which real waits"
                + " include.</p>");
        findings.notes().forEach(note -> page.add("<p><strong>Note.</strong> %s</p>", note));
    }

    private void deadlineRisks() {
        if (findings.riskRows().isEmpty()) {
            return;
        }
        page.add("<h2>Deadline risk</h2><div class=\"scroll\"><table><tr>");
        Findings.RISK_HEADINGS.forEach(heading -> page.add("<th>%s</th>", heading));
        for (List<String> row : findings.riskRows()) {
            page.add("</tr><tr>");
            row.forEach(cell -> page.add("<td>%s</td>", cell));
        }
        page.add("</tr></table></div>");
        page.add("<p>The deadlines are made up: three times an owner's estimate, plus two hours. The jobs that were"
                + " expected to miss are the sum of the risks that Weft gave at submission.</p>");
    }

    private void plots() {
        page.add("<section><div class=\"legend\">");
        findings.entries().forEach(entry -> page.add("<span><i class=\"%s\"></i>%s</span>", entry.key(), entry.key()));
        page.add("</div><div class=\"plots\">");
        new Plots(findings, page).draw();
        page.add("</div></section>");
    }

    private void reading() {
        Trace trace = findings.trace();
        if (trace.skipped().isEmpty()) {
            page.add("<p>No row was skipped.</p>");
            return;
        }
        page.add("<h2>Skipped %s</h2><div class=\"scroll\"><table>", Findings.count(trace.skippedRows(), "row"));
        for (Trace.Skipped skipped : trace.skipped()) {
            page.add(
                    "<tr><td>%s</td><td class=\"text\">%s</td><td class=\"text soft\">%s</td></tr>",
                    String.format(Locale.ROOT, "%,d", skipped.rows()),
                    skipped.reason().wording(),
                    skipped.where());
        }
        page.add("</table></div>");
    }
}
