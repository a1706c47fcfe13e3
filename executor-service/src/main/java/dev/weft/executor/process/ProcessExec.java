package dev.weft.executor.process;

import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.exec.ExecRequest;
import dev.weft.contracts.json.Json;
import dev.weft.executor.disk.ExecutorFolders;
import dev.weft.executor.work.Journal;
import dev.weft.executor.work.RunningExec;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** A {@code weft exec} command that enter.sh runs beside a process job. */
public final class ProcessExec implements RunningExec {
    static final String SCRIPT = "enter.sh";

    private final Process process;

    public ProcessExec(ExecutorFolders data, String host, AttemptId id, ExecRequest request) throws IOException {
        var attempt = new AttemptFolder(data, host, id);
        if (!attempt.isSandboxed() && needsSandbox(data.journal(host), id)) {
            throw new IOException(
                    "this attempt was started without a sandbox and is not known to be an admin's, so a command"
                            + " in it would have all the rights of the executor's user; its next attempt can be entered");
        }
        ExecRequest.Terminal terminal = request.terminal();
        List<String> command = new ArrayList<>(List.of(
                "setsid", "bash", data.supervisorScript().resolveSibling(SCRIPT).toString()));
        command.addAll(
                terminal == null
                        ? List.of("", "", "")
                        : List.of(
                                terminal.type(), String.valueOf(terminal.rows()), String.valueOf(terminal.columns())));
        command.addAll(request.command());
        var builder = new ProcessBuilder(command).directory(attempt.path().toFile());
        builder.environment().keySet().retainAll(Set.of("PATH"));
        process = builder.start();
    }

    @Override
    public OutputStream input() {
        return process.getOutputStream();
    }

    @Override
    public int copyOutput(OutputStream stdout, OutputStream stderr) throws InterruptedException {
        var errors = new Thread(() -> copy(process.getErrorStream(), stderr), "weft-exec-stderr");
        errors.setDaemon(true);
        errors.start();
        copy(process.getInputStream(), stdout);
        errors.join();
        return process.waitFor();
    }

    /**
     * A process that has left the command's process tree is missed here, but still has the job's marker and is killed
     * with the job.
     */
    @Override
    public void kill() {
        if (process.isAlive()) {
            List<ProcessHandle> children = process.descendants().toList();
            process.toHandle().destroyForcibly();
            children.forEach(ProcessHandle::destroyForcibly);
        }
    }

    private static boolean needsSandbox(Path journal, AttemptId id) throws IOException {
        return Files.exists(journal)
                && Json.read(Files.readString(journal), Journal.Contents.class).entries().stream()
                        .anyMatch(entry -> entry.id().equals(id) && JobIdentity.needsSandbox(entry.assignment()));
    }

    private static void copy(InputStream from, OutputStream to) {
        try (from) {
            from.transferTo(to);
        } catch (IOException unread) {
            // Closing the pipe tells the command that nobody reads its output any more.
        }
    }
}
