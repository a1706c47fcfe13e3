package dev.weft.client.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.client.command.ScriptedStack;
import dev.weft.client.console.RootCommand;
import dev.weft.contracts.files.FileListing;
import dev.weft.contracts.files.JobFile;
import dev.weft.contracts.json.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

class CopyCommandTest {

    private static final JobFile FOLDER = entry("../folder", JobFile.Type.FOLDER, null);

    @RegisterExtension
    final ScriptedStack stack = new ScriptedStack(() -> RootCommand.with(List.of(CopyCommand.class)));

    @TempDir
    Path folder;

    @Test
    void aHostileReplyWritesNothingOutsideTheDestination() throws IOException {
        Path outside = Files.createDirectory(folder.resolve("outside"));
        Path victim = Files.writeString(outside.resolve("victim"), "as it was");
        Path out = Files.createDirectories(folder.resolve("dest/out"));
        Files.createSymbolicLink(out.resolve("linked-folder"), outside);
        Files.createSymbolicLink(out.resolve("linked-file"), victim);
        String listing = listing(
                FOLDER,
                entry("../../outside/victim", JobFile.Type.FILE, null),
                entry(victim.toString(), JobFile.Type.FILE, null),
                entry("..", JobFile.Type.FOLDER, null),
                entry("absolute", JobFile.Type.LINK, outside.toString()),
                entry("up", JobFile.Type.LINK, "../../outside"),
                entry("parent", JobFile.Type.LINK, ".."),
                entry("self", JobFile.Type.LINK, "."),
                entry("chained", JobFile.Type.LINK, "self/.."),
                entry("self", JobFile.Type.FOLDER, null),
                entry("linked-folder", JobFile.Type.FOLDER, null),
                entry("linked-file", JobFile.Type.FILE, null));

        stack.replies(listing).replies(listing).replies("x");
        stack.replies(listing(entry("linked-file", JobFile.Type.FILE, null)));

        ScriptedStack.Run run = stack.weft("cp", "j1:out", folder + "/dest");

        assertThat(run.exitCode()).as(run.err()).isEqualTo(1);
        assertThat(out.toFile().list()).containsExactlyInAnyOrder("linked-folder", "linked-file", "self");
        assertThat(out.resolve("linked-file")).hasContent("x");
        assertThat(folder.toFile().list()).containsExactlyInAnyOrder("dest", "outside");
        assertThat(outside.toFile().list()).containsExactly("victim");
        assertThat(victim).hasContent("as it was");
    }

    @Test
    void aLostPieceIsAskedForAgain() {
        stack.replies(listing(large("v1"))).replies(200, new byte[JobFile.PIECE_BYTES]);
        stack.refuses(503, "host h does not answer").replies("x").replies(listing(large("v1")));

        ScriptedStack.Run run = stack.weft("cp", "j1:model", folder + "/new/");

        assertThat(run.exitCode()).as(run.err()).isZero();
        assertThat(folder.resolve("new/model")).hasSize(JobFile.PIECE_BYTES + 1);
        assertThat(stack.requests.get(3).line()).endsWith("?attempt=2&host=h&path=model&offset=4194304");
    }

    @Test
    void aFileThatKeepsChangingDoesNotReplaceAnEarlierCopy() throws IOException {
        Path earlier = Files.writeString(folder.resolve("model"), "whole");
        stack.replies(listing(large("v0")));
        for (String version : List.of("v1", "v2", "v3")) {
            stack.replies(200, new byte[JobFile.PIECE_BYTES]).replies(200, "x".getBytes(UTF_8));
            stack.replies(listing(large(version)));
        }

        ScriptedStack.Run run = stack.weft("cp", "j1:model", folder.toString());

        assertThat(run.exitCode()).isEqualTo(1);
        assertThat(run.err()).contains("kept changing");
        assertThat(earlier).hasContent("whole");
        assertThat(folder.toFile().list()).containsExactlyInAnyOrder("model", "model.partial");
    }

    @Test
    void aSmallFileThatChangedDuringItsOneReadIsReadAgain() {
        String changed = listing(new JobFile("model", JobFile.Type.FILE, 5, false, "v2", null));
        stack.replies(listing(entry("model", JobFile.Type.FILE, null)));
        stack.replies("wh").replies(changed).replies("whole").replies(changed);

        ScriptedStack.Run run = stack.weft("cp", "j1:model", folder.toString());

        assertThat(run.exitCode()).as(run.err()).isZero();
        assertThat(folder.resolve("model")).hasContent("whole");
    }

    @Test
    void aJobCannotWriteIntoTheCallersRepository() {
        String listing =
                listing(FOLDER, entry(".git", JobFile.Type.FOLDER, null), entry(".GIT", JobFile.Type.LINK, "planted"));

        ScriptedStack.Run run = stack.replies(listing).replies(listing).weft("cp", "j1:.", folder.toString());

        assertThat(run.exitCode()).as(run.err()).isZero();
        assertThat(run.err()).contains("skipped ./.git");
        assertThat(folder).isEmptyDirectory();
    }

    private static JobFile large(String version) {
        return new JobFile("model", JobFile.Type.FILE, JobFile.PIECE_BYTES + 1, false, version, null);
    }

    private static JobFile entry(String name, JobFile.Type type, String target) {
        return new JobFile(name, type, 1, false, "v", target);
    }

    private static String listing(JobFile file, JobFile... entries) {
        return Json.write(new FileListing(2, "h", file, List.of(entries), null));
    }
}
