package dev.weft.client.command;

import dev.weft.client.api.Api;
import dev.weft.client.api.ApiFailure;
import dev.weft.client.api.LogPosition;
import dev.weft.client.api.WaitBudget;
import java.io.PrintWriter;
import java.time.temporal.ChronoUnit;
import java.util.function.BiConsumer;

/** Prints a log to its end, each byte once, however often the connection breaks. */
public final class ResumingLogPrinter {
    private ResumingLogPrinter() {}

    /** {@code read} must print the log from the given position on, and advance that position. */
    public static void print(Endpoint stack, PrintWriter notes, BiConsumer<Api, LogPosition> read) {
        var position = new LogPosition();
        var outage = new OutageTolerance(OutageTolerance.LONGEST, notes);
        var budget = new WaitBudget(ChronoUnit.FOREVER.getDuration());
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
                outage.tolerate(failure);
            }
            budget.pause();
        }
    }
}
