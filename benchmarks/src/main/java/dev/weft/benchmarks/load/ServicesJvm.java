package dev.weft.benchmarks.load;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A child JVM that runs services through {@link ServicesMain}, with the same JVM options as this one. */
final class ServicesJvm implements AutoCloseable {
    private final Process process;
    private final BufferedReader answers;

    ServicesJvm(Path folder, Map<String, Object> settings, List<String> services) throws IOException {
        var command = new ArrayList<>(
                List.of(Path.of(System.getProperty("java.home"), "bin", "java").toString()));
        command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
        settings.forEach((name, value) -> command.add("-D" + name + "=" + value));
        command.addAll(List.of("-Djava.io.tmpdir=" + folder, "-cp", System.getProperty("java.class.path")));
        command.add(ServicesMain.class.getName());
        command.addAll(services);
        process = new ProcessBuilder(command)
                .redirectError(Files.createTempFile(folder, "services-", ".log").toFile())
                .start();
        answers = process.inputReader(UTF_8);
    }

    ServicesJvm awaitStart() throws IOException {
        answer(ServicesMain.STARTED);
        return this;
    }

    /** After a full collection. */
    long heapMib() throws IOException {
        process.getOutputStream().write('\n');
        process.getOutputStream().flush();
        return Long.parseLong(answer(ServicesMain.HEAP_BYTES)) >> 20;
    }

    /** The JVM may write lines of its own between the answers. */
    private String answer(String prefix) throws IOException {
        for (String line = answers.readLine(); line != null; line = answers.readLine()) {
            if (line.startsWith(prefix)) {
                return line.substring(prefix.length());
            }
        }
        throw new IOException("the services' JVM has ended");
    }

    ProcessHandle handle() {
        return process.toHandle();
    }

    /** As {@code kill -9} does. */
    void kill() {
        process.destroyForcibly().onExit().join();
    }

    @Override
    public void close() {
        process.destroy();
        process.onExit().join();
    }
}
