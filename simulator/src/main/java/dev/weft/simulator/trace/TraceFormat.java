package dev.weft.simulator.trace;

import dev.weft.contracts.input.BadInputException;
import dev.weft.tables.Header;
import dev.weft.tables.Row;
import dev.weft.tables.RowReader;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Recognizes a trace's format, CSV or sacct's, and finds its header and rows. */
final class TraceFormat {
    private static final List<JobColumn> COLUMNS = List.of(JobColumn.values());
    private static final List<String> CSV_NEEDS = List.of("id", "submit_s", "duration_s", "gpus");
    private static final List<String> SACCT_NEEDS = List.of("JobID", "Submit", "ElapsedRaw", "AllocTRES");

    /** sacct's fields that can hold its separator or a line break, the likeliest first. */
    private static final List<String> FREE_TEXT =
            List.of("JobName", "Constraints", "SubmitLine", "Comment", "WorkDir", "AdminComment", "Extra");

    private TraceFormat() {}

    static boolean isSacct(Header header) {
        return !header.has(JobColumn.GPUS) && (header.has(JobColumn.ALLOCATED) || header.has(JobColumn.REQUESTED));
    }

    /** {@code given} names the columns of a file with no header, and may carry widths, as in {@code JobName%30}. */
    static Header header(String text, List<String> given) {
        Header header = given.isEmpty()
                ? Header.closest(text, COLUMNS, candidate -> lacking(candidate).size())
                : Header.given(
                        text,
                        COLUMNS,
                        given.stream().map(name -> name.replaceFirst("%.*", "")).toList());
        if (!lacking(header).isEmpty()) {
            if (given.isEmpty() && COLUMNS.stream().filter(header::has).count() < 2) {
                refuseOtherSacctForms(Header.firstLines(text));
            }
            throw new BadInputException(
                    isSacct(header) || (header.separator().equals("|") && header.indexOf("JobID") >= 0)
                            ? "sacct's --format must have JobID, Submit, ElapsedRaw (or Elapsed, or Start and End) and"
                                    + " AllocTRES; it lacks " + lacking(header, SACCT_NEEDS)
                            : "the header must name the columns " + String.join(", ", CSV_NEEDS) + "; it lacks "
                                    + lacking(header, CSV_NEEDS));
        }
        // sacct prints a field as often as it is asked for, with the same values.
        if (!isSacct(header)) {
            header.checkDistinct(COLUMNS.stream()
                    .filter(column -> !ResourceRequests.COLUMNS.contains(column) && column != JobColumn.GPU_MILLI)
                    .toList());
        }
        return header;
    }

    /** Leaves out sacct's job steps and rows with the wrong number of cells, and counts them in {@code skips}. */
    static List<Row> rows(String text, Header header, SkippedRows skips) {
        boolean sacct = isSacct(header);
        List<Row> rows = new ArrayList<>();
        Consumer<Row> keepOrSkip = row -> {
            if (row.isTooLong() || (sacct && row.isCutShort())) {
                skips.add(SkipReason.UNREADABLE, row.line(), row.widthMismatch());
            } else if (sacct && row.cell(JobColumn.ID).contains(".")) {
                skips.add(SkipReason.STEP, row.line(), "");
            } else {
                rows.add(row);
            }
        };
        // sacct quotes nothing, but a spreadsheet that saved its output again does.
        if (sacct && !header.hasQuotes() && !header.separator().equals(",")) {
            List<Integer> freeText = FREE_TEXT.stream()
                    .map(header::indexOf)
                    .filter(index -> index >= 0)
                    .toList();
            RowReader.unquoted(text, header, freeText, keepOrSkip);
        } else {
            RowReader.quoted(text, header, keepOrSkip);
        }
        return rows;
    }

    /** A job that has not started lists every partition that it asked for. */
    static Stream<String> partitions(Row row) {
        String all = row.cell(JobColumn.QUEUE);
        return Stream.concat(Stream.of(all), Stream.of(all.split(",", -1)));
    }

    private static void refuseOtherSacctForms(List<String> lines) {
        if (lines.stream().anyMatch(line -> line.matches("[- ]+") && line.contains("--- ---"))) {
            throw new BadInputException("these are sacct's aligned columns, which cut values short; add --parsable2");
        }
        if (lines.stream().anyMatch(line -> line.contains("|") && line.contains("cpu="))) {
            throw new BadInputException("this is sacct output with no header; run sacct without --noheader,"
                    + " or repeat its --format list as --columns");
        }
    }

    private static String lacking(Header header, List<String> needs) {
        return lacking(header).stream().map(needs::get).collect(Collectors.joining(", "));
    }

    /** Which of the four required columns are missing, as indexes into {@link #CSV_NEEDS} and {@link #SACCT_NEEDS}. */
    private static List<Integer> lacking(Header header) {
        List<Boolean> present = List.of(
                header.has(JobColumn.ID),
                header.has(JobColumn.SUBMIT),
                header.has(JobColumn.DURATION) || (header.has(JobColumn.START) && header.has(JobColumn.END)),
                header.has(JobColumn.GPUS) || header.has(JobColumn.MIN_GPUS) || isSacct(header));
        return IntStream.range(0, present.size())
                .filter(index -> !present.get(index))
                .boxed()
                .toList();
    }
}
