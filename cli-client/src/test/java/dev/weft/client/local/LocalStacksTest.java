package dev.weft.client.local;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LocalStacksTest {
    private static final URI URL = URI.create("http://127.0.0.1:1234");

    private Path home;
    private LocalStacks stacks;

    @BeforeEach
    void anEmptyHome(@TempDir Path folder) throws IOException {
        home = folder.toRealPath();
        stacks = new LocalStacks(home.resolve("links"));
    }

    @Test
    void theDefaultStackWinsWhenItRuns() throws IOException {
        running("other");
        StackDataFolder usual = running("default");

        assertThat(stacks.prefer(usual)).isEqualTo(usual);
        assertThat(usual.url()).isEqualTo(URL);
    }

    @Test
    void theOnlyRunningStackStandsInForTheDefault() throws IOException {
        StackDataFolder only = running("only");
        recorded("ended", new ProcessId(ProcessId.current().pid(), "an earlier process with this pid"));

        assertThat(stacks.prefer(folder("default"))).isEqualTo(only);
    }

    @Test
    void ofTwoOthersNeitherIsGuessed() throws IOException {
        StackDataFolder one = running("one");
        StackDataFolder two = running("two");

        assertThatThrownBy(() -> stacks.prefer(folder("default")))
                .hasMessageContainingAll("--data", one.toString(), two.toString());
    }

    @Test
    void withNoStackTheUserIsToldHowToStartOne() {
        assertThatThrownBy(() -> stacks.prefer(folder("default"))).hasMessageContaining("weft up");
        assertThatThrownBy(() -> LocalStacks.find(home.resolve("named"))).hasMessageContainingAll("named", "weft up");
    }

    @Test
    void aCopiedFolderIsNotTakenForTheRunningOne() throws IOException {
        StackDataFolder original = running("original");
        StackDataFolder copy = folder("copy");
        Files.createDirectory(copy.path());
        Files.copy(original.runningFile(), copy.runningFile());

        assertThat(copy.running()).isEmpty();
    }

    @Test
    void aHomeThatCannotBeWrittenDoesNotStopAStack() throws IOException {
        Files.createFile(home.resolve("links"));

        StackDataFolder named = running("named");

        assertThat(stacks.running()).isEmpty();
        assertThat(LocalStacks.find(named.path())).isEqualTo(named);
    }

    private StackDataFolder folder(String name) {
        return new StackDataFolder(home.resolve(name));
    }

    private StackDataFolder running(String name) throws IOException {
        return recorded(name, ProcessId.current());
    }

    private StackDataFolder recorded(String name, ProcessId process) throws IOException {
        StackDataFolder folder = folder(name);
        Files.createDirectory(folder.path());
        folder.recordRunning(new StackDataFolder.Running(URL, process));
        stacks.register(folder);
        return folder;
    }
}
