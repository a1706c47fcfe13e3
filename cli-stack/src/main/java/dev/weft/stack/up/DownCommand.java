package dev.weft.stack.up;

import dev.weft.client.console.CommandException;
import dev.weft.client.local.LocalStacks;
import dev.weft.client.local.ProcessId;
import dev.weft.client.local.StackDataFolder;
import dev.weft.contracts.bus.AttemptId;
import dev.weft.executor.LocalWork;
import dev.weft.stack.folder.DataFolderLock;
import dev.weft.stack.servers.EmbeddedPostgres;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** Unlike the client's commands, this never falls back on the only running stack, so it cannot stop the wrong one. */
@Command(name = "down", description = "Stop a local stack or executor, and its work on this machine. Its data stays.")
public final class DownCommand implements Callable<Integer> {
    private static final Duration EXIT_LIMIT = Duration.ofSeconds(5);

    @Option(names = "--data", paramLabel = "DIR", description = "Its folder. Default: $WEFT_DATA, or ~/.weft.")
    private @Nullable Path data;

    @Spec
    private CommandSpec command;

    @Override
    public Integer call() throws InterruptedException {
        StackDataFolder folder = StackDataFolder.orDefault(data);
        boolean stackRan = stopStack(folder);
        boolean leftoversRan = folder.isInitialized() && stopLeftovers(folder);
        if (!stackRan && !leftoversRan) {
            out().println("Nothing was running on " + folder + ".");
            for (StackDataFolder other : LocalStacks.ofThisUser().running()) {
                out().println("Another stack runs; to stop it: " + new StackMessages(other, out()).command("down"));
            }
        }
        new StackMessages(folder, out()).joinedHostsKeepRunning();
        return 0;
    }

    private boolean stopStack(StackDataFolder folder) {
        ProcessId stack = folder.running().map(StackDataFolder.Running::process).orElse(null);
        if (stack == null) {
            return false;
        }
        stack.terminate();
        if (!stack.awaitEnd(StopSignal.STOP_LIMIT.plus(EXIT_LIMIT))) {
            stack.kill();
        }
        if (!stack.awaitEnd(EXIT_LIMIT)) {
            throw CommandException.failed("the stack (pid " + stack.pid() + ") does not stop");
        }
        out().println("Stopped the " + (folder.belongsToJoinedHost() ? "executor" : "stack") + " on " + folder + ".");
        return true;
    }

    /** Holds the lock, so that no new stack adopts what is being stopped. */
    private boolean stopLeftovers(StackDataFolder folder) throws InterruptedException {
        DataFolderLock lock = DataFolderLock.acquire(folder);
        try (lock) {
            LocalStacks.ofThisUser().unregister(folder);
            StackLogging.sendTo(folder);
            List<AttemptId> work = LocalWork.stopAll(folder.executor());
            if (!work.isEmpty()) {
                out().println("Stopped " + StackMessages.count(work) + ".");
            }
            boolean postgres = EmbeddedPostgres.stopOrphan(folder.postgres());
            if (postgres) {
                out().println("Stopped the PostgreSQL that a killed stack had left running.");
            }
            return !work.isEmpty() || postgres;
        } catch (IOException | UncheckedIOException failure) {
            throw CommandException.failed("cannot stop everything on " + folder + ": " + failure.getMessage());
        }
    }

    private PrintWriter out() {
        return command.commandLine().getOut();
    }
}
