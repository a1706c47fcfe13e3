package dev.weft.client.jobs;

import dev.weft.client.api.Api;
import dev.weft.client.api.ApiFailure;
import dev.weft.client.api.ExecCalls;
import dev.weft.client.api.WaitBudget;
import dev.weft.client.command.Endpoint;
import dev.weft.client.command.OutageTolerance;
import dev.weft.contracts.exec.ExecInput;
import dev.weft.contracts.exec.ExecOutput;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.io.Writer;
import java.time.Duration;
import java.util.Arrays;
import java.util.Base64;
import java.util.function.Function;
import picocli.CommandLine.ExitCode;
import tools.jackson.databind.JsonNode;

/**
 * A session on a job's host, which is a command inside the job or a tunnel. Its input and output are sent in numbered
 * pieces. Closing this ends the session.
 */
final class ExecConnection implements AutoCloseable {
    /** After an outage this long the host has ended the session, so there is no point in retrying. */
    private static final Duration LONGEST_OUTAGE = Duration.ofMinutes(1);

    private final Endpoint stack;
    private final Function<Api, ExecCalls> routes;
    private final String job;
    private final String session;
    private final PrintWriter notes;

    ExecConnection(Endpoint stack, Function<Api, ExecCalls> routes, String job, String session, PrintWriter notes) {
        this.stack = stack;
        this.routes = routes;
        this.job = job;
        this.session = session;
        this.notes = notes;
    }

    /** Returns the command's exit code. */
    int relayStreams(InputStream in, PrintStream out, PrintStream err) {
        var sender = new Thread(() -> send(in), "exec-input");
        sender.setDaemon(true);
        sender.start();
        ExecOutput piece = new ExecOutput("", "", null, 0);
        while (piece.exitCode() == null) {
            int sequence = piece.next();
            piece = Api.read(callWithRetries(calls -> calls.output(job, session, sequence), notes), ExecOutput.class);
            out.writeBytes(Base64.getDecoder().decode(piece.stdout()));
            err.writeBytes(Base64.getDecoder().decode(piece.stderr()));
            err.flush();
            // checkError also flushes. As with other tools, a closed pipe ends the command.
            if (out.checkError()) {
                return ExitCode.SOFTWARE;
            }
        }
        return piece.exitCode();
    }

    @Override
    public void close() {
        try {
            routes.apply(stack.api()).end(job, session);
        } catch (ApiFailure unreachable) {
            // The host ends a session that nobody reads.
        }
    }

    private void send(InputStream in) {
        byte[] buffer = new byte[ExecInput.MAX_BYTES];
        var silent = new PrintWriter(Writer.nullWriter());
        try {
            boolean end = false;
            for (int sequence = 0; !end; sequence++) {
                int count = read(in, buffer);
                end = count < 0;
                var piece = new ExecInput(
                        sequence, Base64.getEncoder().encodeToString(Arrays.copyOf(buffer, Math.max(0, count))), end);
                ExecInput.Receipt receipt;
                do {
                    receipt = Api.read(
                            callWithRetries(calls -> calls.input(job, session, piece), silent),
                            ExecInput.Receipt.class);
                } while (receipt.next() == sequence);
            }
        } catch (ApiFailure ended) {
            // The output's reader meets the same failure, and reports it.
        }
    }

    /** Treats a closed or broken input as the end of input. */
    private static int read(InputStream in, byte[] buffer) {
        try {
            return in.read(buffer);
        } catch (IOException broken) {
            return -1;
        }
    }

    private JsonNode callWithRetries(Function<ExecCalls, JsonNode> call, PrintWriter outageNotes) {
        var outage = new OutageTolerance(LONGEST_OUTAGE, outageNotes);
        var budget = new WaitBudget(LONGEST_OUTAGE);
        while (true) {
            try {
                return call.apply(routes.apply(stack.api()));
            } catch (ApiFailure failure) {
                outage.tolerate(failure);
                budget.pause();
            }
        }
    }
}
