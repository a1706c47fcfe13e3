package dev.weft.cli.client;

import dev.weft.cli.api.Api;
import dev.weft.cli.api.ApiFailure;
import dev.weft.cli.api.LogPosition;
import dev.weft.cli.api.Patience;
import java.io.PrintWriter;
import java.time.temporal.ChronoUnit;
import java.util.function.BiConsumer;

/** Prints a log to its end, each byte once, however often the connection breaks. */
public final class WholeLog {
    private WholeLog() {}

    /** {@code read} prints the log from the position on. */
    public static void print(Endpoint stack, PrintWriter notes, BiConsumer<Api, LogPosition> read) {
        var position = new LogPosition();
        var outage = new Outage(Outage.LONGEST, notes);
        var patience = new Patience(ChronoUnit.FOREVER.getDuration());
        while (true) {
            long before = position.pieces();
            try {
                read.accept(stack.api(), position);
                return;
            } catch (ApiFailure failure) {
                if (position.pieces() == 0 && failure.kind() != ApiFailure.Kind.BUSY) {
                    throw failure;
                }
                if (position.pieces() > before) {
                    outage.end();
                }
                outage.endure(failure);
            }
            patience.pause();
        }
    }
}
