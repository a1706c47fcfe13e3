package dev.weft.client.jobs;

import dev.weft.client.api.Api;
import dev.weft.client.api.ApiFailure;
import dev.weft.client.api.WaitBudget;
import dev.weft.client.command.Endpoint;
import dev.weft.client.command.OutageTolerance;
import dev.weft.contracts.exec.ExecInput;
import dev.weft.contracts.exec.ExecOutput;
import dev.weft.contracts.exec.ExecRequest;
import dev.weft.contracts.exec.ExecSession;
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
 * A command that runs inside a job. Its input and output are sent in numbered pieces. Closing this kills the command.
 */
final class ExecConnection implements AutoCloseable {
    /** After an outage this long the host has ended the session, so there is no point in retrying. */
    private static final Duration LONGEST_OUTAGE = Duration.ofMinutes(1);

    private final Endpoint stack;
    private final String job;
    private final String session;
    private final PrintWriter notes;

    ExecConnection(Endpoint stack, String job, ExecRequest request, PrintWriter notes) {
        this.stack = stack;
        this.job = job;
        this.notes = notes;
        this.session = Api.read(stack.api().execs().start(job, request), ExecSession.class)
                .id();
    }

    /** Returns the command's exit code. */
    int relayStreams(InputStream in, PrintStream out, PrintStream err) {
        var sender = new Thread(() -> send(in), "exec-input");
        sender.setDaemon(true);
        sender.start();
        ExecOutput piece = new ExecOutput("", "", null, 0);
        while (piece.exitCode() == null) {
            int sequence = piece.next();
            piece = Api.read(
                    callWithRetries(api -> api.execs().output(job, session, sequence), notes), ExecOutput.class);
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
            stack.api().execs().end(job, session);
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
                            callWithRetries(api -> api.execs().input(job, session, piece), silent),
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

    private JsonNode callWithRetries(Function<Api, JsonNode> call, PrintWriter outageNotes) {
        var outage = new OutageTolerance(LONGEST_OUTAGE, outageNotes);
        var budget = new WaitBudget(LONGEST_OUTAGE);
        while (true) {
            try {
                return call.apply(stack.api());
            } catch (ApiFailure failure) {
                outage.tolerate(failure);
                budget.pause();
            }
        }
    }
}
