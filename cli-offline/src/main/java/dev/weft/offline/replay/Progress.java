package dev.weft.offline.replay;

import java.io.PrintWriter;
import java.util.function.IntConsumer;
import me.tongfei.progressbar.DelegatingProgressBarConsumer;
import me.tongfei.progressbar.ProgressBar;
import me.tongfei.progressbar.ProgressBarBuilder;
import me.tongfei.progressbar.ProgressBarStyle;
import org.jspecify.annotations.Nullable;

/** A bar on standard error. On a terminal it redraws itself; in a log it gets a line every few seconds. */
final class Progress implements IntConsumer, AutoCloseable {
    private static final int WIDTH_CHARS = 78;
    private static final int TERMINAL_INTERVAL_MILLIS = 200;
    private static final int LOG_INTERVAL_MILLIS = 5000;

    private final ProgressBarBuilder builder;
    private final PrintWriter err;
    private final boolean terminal;
    private @Nullable ProgressBar bar;
    private String drawn = "";

    Progress(String task, int jobs, PrintWriter err, boolean terminal) {
        this.terminal = terminal;
        this.err = err;
        builder = new ProgressBarBuilder()
                .setTaskName(task)
                .setInitialMax(jobs)
                .setUnit(" jobs", 1)
                .setStyle(ProgressBarStyle.ASCII)
                .setUpdateIntervalMillis(terminal ? TERMINAL_INTERVAL_MILLIS : LOG_INTERVAL_MILLIS)
                .setConsumer(new DelegatingProgressBarConsumer(this::draw, WIDTH_CHARS));
    }

    private synchronized void draw(String line) {
        if (!line.equals(drawn)) {
            drawn = line;
            err.print(terminal ? "\r" + line : line + "\n");
            err.flush();
        }
    }

    /** The bar appears with the first step, so that a trace that is refused gets only its error. */
    @Override
    public void accept(int started) {
        if (bar == null) {
            bar = builder.build();
        }
        bar.stepTo(started);
    }

    @Override
    public void close() {
        if (bar != null) {
            bar.close();
            if (terminal) {
                err.println();
            }
        }
    }
}
