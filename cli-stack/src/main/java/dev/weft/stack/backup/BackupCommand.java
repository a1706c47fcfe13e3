package dev.weft.stack.backup;

import dev.weft.client.console.Output;
import dev.weft.client.console.OutputFile;
import dev.weft.client.local.StackDataFolder;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "backup",
        description =
                "Save a local stack, running or not, to one private file: its database, topics, keys and tokens. Jobs' logs and checkpoints are left out.")
public final class BackupCommand implements Callable<Integer> {
    @Parameters(paramLabel = "FILE", description = "The file to write. It must not exist.")
    private Path file;

    @Option(names = "--data", paramLabel = "DIR", description = "The stack's folder. Default: $WEFT_DATA, or ~/.weft.")
    private @Nullable Path data;

    @Mixin
    private Output output;

    @Override
    public Integer call() throws InterruptedException {
        BackupSummary saved = Backup.take(StackDataFolder.orDefault(data), new OutputFile("backup", file));
        output.print(
                saved,
                out -> out.println(
                        "Saved " + saved.describe() + " to " + file + ". It holds the stack's keys: keep it private."));
        return 0;
    }
}
