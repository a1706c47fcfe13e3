package dev.weft.stack.backup;

import dev.weft.client.console.Output;
import dev.weft.client.console.Text;
import dev.weft.client.local.StackDataFolder;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "restore",
        description =
                "Fill a new data folder from a backup, for 'weft up' to start. The backup's tokens and queued jobs then wait for 'weft confirm-restore'.")
public final class RestoreCommand implements Callable<Integer> {
    @Parameters(paramLabel = "FILE", description = "A file from 'weft backup'.")
    private Path file;

    @Option(
            names = "--data",
            paramLabel = "DIR",
            description = "A new or empty folder. Default: $WEFT_DATA, or ~/.weft.")
    private @Nullable Path data;

    @Mixin
    private Output output;

    @Override
    public Integer call() throws InterruptedException {
        StackDataFolder folder = StackDataFolder.orDefault(data);
        BackupSummary restored = Restore.run(file, folder);
        output.print(
                restored,
                out -> out.print("""
                        Restored %s into %s. Next:
                          1. Run 'weft up --data %3$s', at the old address. It takes up what its hosts have run since.
                          2. As the admin, with that folder's admin.token, revoke and cancel again what was revoked and cancelled since.
                          3. Run 'weft confirm-restore --data %3$s'. Until then the backup's tokens are refused, and its queued jobs wait.
                        """.formatted(restored.describe(), folder, Text.shellWord(folder.toString()))));
        return 0;
    }
}
