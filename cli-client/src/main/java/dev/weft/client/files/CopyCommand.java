package dev.weft.client.files;

import dev.weft.client.api.FileCalls;
import dev.weft.client.api.Query;
import dev.weft.client.command.ClientCommand;
import dev.weft.client.command.Endpoint;
import dev.weft.client.console.CommandException;
import dev.weft.client.console.ProgressBar;
import dev.weft.client.console.Text;
import dev.weft.contracts.files.FileListing;
import dev.weft.contracts.files.JobFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
        name = "cp",
        description = "Copy a file or a folder from a job's working folder, while the job runs or after.",
        footer = "%nExample: weft cp $id:results .")
public final class CopyCommand extends ClientCommand {

    @Parameters(index = "0", paramLabel = "JOB:PATH", description = "What to copy. JOB:. is all that the folder holds.")
    private String source;

    @Parameters(index = "1", paramLabel = "DEST", description = "A folder to copy it into, or else its new name.")
    private String destination;

    @Option(names = "--attempt", paramLabel = "N", description = "Default: the latest that has started.")
    private @Nullable Integer attempt;

    @Option(names = "--host", paramLabel = "HOST", description = "For a job on several hosts. Default: its first.")
    private @Nullable String host;

    @Spec
    private CommandSpec command;

    @Override
    protected void checkInput() {
        if (source.indexOf(':') < 1) {
            throw CommandException.badInput("the source must be JOB:PATH, as in 'weft cp job-1:results .'."
                    + " To send files to a job, submit it with --upload");
        } else if (destination.isEmpty()) {
            throw CommandException.badInput("DEST is empty: give . for the current folder");
        }
    }

    @Override
    protected int run(Endpoint stack) {
        String job = source.substring(0, source.indexOf(':'));
        String path = source.substring(job.length() + 1).replaceFirst("(?<=[^/])/+$", "");
        FileCalls calls = stack.api().files();
        FileListing top = calls.list(
                job, Query.NONE.with("attempt", attempt).with("host", host).with("path", path));
        // The job may start another attempt meanwhile.
        Query place = Query.NONE.with("attempt", top.attempt()).with("host", top.host());
        try (var progress = new ProgressBar(command.commandLine().getErr())) {
            var copy = new FileCopier(calls, job, place, progress);
            copy.copy(path.isEmpty() ? "." : path, top.file(), target(path, top.file()), 0);
            progress.note(copy.summary());
            return copy.isWhole() ? ExitCode.OK : ExitCode.SOFTWARE;
        } catch (IOException failure) {
            throw CommandException.failed(Text.printable("cannot write to " + destination + ": " + failure));
        }
    }

    /** As in {@code cp -r}. The name comes from the user's own path, and never from the reply. */
    private Path target(String path, JobFile file) throws IOException {
        Path given = Path.of(destination).toAbsolutePath();
        if (destination.endsWith("/") && !Files.isDirectory(given)) {
            Files.createDirectories(given);
        } else if (Files.notExists(given)) {
            Files.createDirectories(given.resolveSibling(""));
            return given;
        }
        String name = path.substring(path.lastIndexOf('/') + 1);
        boolean isContents = file.type() == JobFile.Type.FOLDER && !FileCopier.isPlainName(name);
        return Files.isDirectory(given) && !isContents ? given.toRealPath().resolve(name) : given.toRealPath();
    }
}
