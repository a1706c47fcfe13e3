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

/** A command that runs inside a job, with its streams carried in numbered pieces. Closing it kills the command. */
final class ExecConnection implements AutoCloseable {
    /** By then the host has ended the session. */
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
    int carry(InputStream in, PrintStream out, PrintStream err) {
        var sender = new Thread(() -> send(in), "exec-input");
        sender.setDaemon(true);
        sender.start();
        ExecOutput piece = new ExecOutput("", "", null, 0);
        while (piece.exitCode() == null) {
            int sequence = piece.next();
            piece = Api.read(insist(api -> api.execs().output(job, session, sequence), notes), ExecOutput.class);
            out.writeBytes(Base64.getDecoder().decode(piece.stdout()));
            err.writeBytes(Base64.getDecoder().decode(piece.stderr()));
            err.flush();
            // It also flushes. As for other tools, a closed pipe ends the command.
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
        } catch (ApiFailure unheard) {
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
                            insist(api -> api.execs().input(job, session, piece), silent), ExecInput.Receipt.class);
                } while (receipt.next() == sequence);
            }
        } catch (ApiFailure over) {
            // The output's reader meets the same failure, and reports it.
        }
    }

    /** An input that is closed or broken has ended. */
    private static int read(InputStream in, byte[] buffer) {
        try {
            return in.read(buffer);
        } catch (IOException broken) {
            return -1;
        }
    }

    private JsonNode insist(Function<Api, JsonNode> call, PrintWriter told) {
        var outage = new OutageTolerance(LONGEST_OUTAGE, told);
        var patience = new WaitBudget(LONGEST_OUTAGE);
        while (true) {
            try {
                return call.apply(stack.api());
            } catch (ApiFailure failure) {
                outage.endure(failure);
                patience.pause();
            }
        }
    }
}
