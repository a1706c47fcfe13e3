package dev.weft.executor.container;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.exec.ExecInput;
import dev.weft.contracts.exec.ExecOutput;
import dev.weft.contracts.exec.ExecRequest;
import dev.weft.executor.exec.HostExecSession;
import dev.weft.executor.exec.HostExecSessions;
import java.util.Base64;
import java.util.List;

/** Runs commands inside a job. It makes every call twice, as a caller does whose replies get lost. */
final class TestExecCaller implements AutoCloseable {
    /** Each call may wait for two seconds. */
    private static final int MAX_READS = 90;

    private final HostExecSessions sessions;
    private final TestLaunch job;

    record Result(int exitCode, String stdout, String stderr) {}

    TestExecCaller(DriverFixture rig, TestLaunch job) {
        this.sessions = rig.sessions(HostExecSessions.CALLER_GONE_AFTER);
        this.job = job;
    }

    String open(String... command) {
        return sessions.open(DriverFixture.HOST, job.id(), new ExecRequest(List.of(command), null, null))
                .id();
    }

    Result run(String input, String... command) throws InterruptedException {
        String id = open(command);
        send(id, input, true);
        return finish(id, 0);
    }

    Result onTerminal(String keys) throws InterruptedException {
        var shell = new ExecRequest(List.of("sh"), null, new ExecRequest.Terminal(30, 100, "vt100"));
        String id = sessions.open(DriverFixture.HOST, job.id(), shell).id();
        send(id, keys, false);
        return finish(id, 0);
    }

    /** Returns the number of the next piece. */
    int awaitOutput(String id) throws InterruptedException {
        ExecOutput piece = session(id).read(0);
        while (piece.stdout().isEmpty()) {
            assertThat(piece.next()).isLessThan(MAX_READS);
            piece = session(id).read(piece.next());
        }
        return piece.next();
    }

    Result finish(String id, int first) throws InterruptedException {
        var stdout = new StringBuilder();
        var stderr = new StringBuilder();
        int silences = 0;
        for (int sequence = first; silences < MAX_READS; sequence++) {
            ExecOutput piece = session(id).read(sequence);
            assertThat(session(id).read(sequence)).isEqualTo(piece);
            stdout.append(new String(Base64.getDecoder().decode(piece.stdout()), UTF_8));
            stderr.append(new String(Base64.getDecoder().decode(piece.stderr()), UTF_8));
            if (piece.exitCode() != null) {
                end(id);
                return new Result(piece.exitCode(), stdout.toString(), stderr.toString());
            }
            silences += piece.stdout().isEmpty() ? 1 : 0;
        }
        throw new AssertionError("the command has not ended, and printed: " + stdout + stderr);
    }

    void end(String id) {
        sessions.end(job.id().jobId(), id);
    }

    @Override
    public void close() {
        sessions.close();
    }

    private void send(String id, String text, boolean end) throws InterruptedException {
        var piece = new ExecInput(0, Base64.getEncoder().encodeToString(text.getBytes(UTF_8)), false);
        assertThat(List.of(session(id).write(piece), session(id).write(piece))).containsOnly(new ExecInput.Receipt(1));
        session(id).write(new ExecInput(1, "", end));
    }

    private HostExecSession session(String id) {
        return sessions.find(job.id().jobId(), id);
    }
}
