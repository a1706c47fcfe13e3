package dev.weft.executor.gpus;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** Runs nvidia-smi, and gives up on a call that hangs. It is not thread-safe. */
final class NvidiaSmiCalls {
    /** Given in place of a PCI address to query every GPU. */
    static final String ALL_GPUS = "";

    private static final int HUNG = -1;
    private static final int NOT_RUN = -2;
    private static final int MAX_ERROR_CHARS = 200;
    private static final Duration DEATH_WAIT = Duration.ofSeconds(1);

    private final String program;
    private final Duration timeout;

    /**
     * Calls that are stuck in the driver and cannot be killed. The same call is not made again, so that they do not
     * pile up.
     */
    private final Map<List<String>, Process> stuck = new HashMap<>();

    NvidiaSmiCalls(String program, Duration timeout) {
        this.program = program;
        this.timeout = timeout;
    }

    record Result(int exitCode, String output) {
        boolean hung() {
            return exitCode == HUNG;
        }

        boolean ran() {
            return exitCode != NOT_RUN;
        }

        /** The error on one line, shortened because a report repeats it for each GPU. */
        String errorText() {
            String text = output.replaceAll("(?m)^(uuid|GPU-[^,\\s]*),.*$", "")
                    .replaceAll("\\s+", " ")
                    .strip();
            return (exitCode < 0 ? "" : "nvidia-smi exited with " + exitCode + (text.isEmpty() ? "" : ": "))
                    + text.substring(0, Math.min(text.length(), MAX_ERROR_CHARS));
        }
    }

    /** Queries all of these PCI addresses in parallel, so that one GPU that hangs does not delay the others. */
    Map<String, Result> ask(List<String> targets, String query, String format) throws InterruptedException {
        stuck.values().removeIf(call -> !call.isAlive());
        Map<String, Result> answers = new LinkedHashMap<>();
        Map<String, Process> calls = new LinkedHashMap<>();
        try {
            for (String target : targets) {
                List<String> command = command(target, query, format);
                answers.put(target, new Result(HUNG, "nvidia-smi did not answer in " + timeout.toSeconds() + " s"));
                try {
                    if (!stuck.containsKey(command)) {
                        calls.put(
                                target,
                                new ProcessBuilder(command)
                                        .redirectErrorStream(true)
                                        .start());
                    }
                } catch (IOException failure) {
                    answers.put(target, new Result(NOT_RUN, String.valueOf(failure.getMessage())));
                }
            }
            long deadline = System.nanoTime() + timeout.toNanos();
            for (Map.Entry<String, Process> call : calls.entrySet()) {
                Process process = call.getValue();
                if (process.waitFor(deadline - System.nanoTime(), TimeUnit.NANOSECONDS)) {
                    answers.put(call.getKey(), answerOf(process));
                } else if (!process.destroyForcibly().waitFor(DEATH_WAIT.toMillis(), TimeUnit.MILLISECONDS)) {
                    stuck.put(command(call.getKey(), query, format), process);
                }
            }
            return answers;
        } finally {
            calls.values().forEach(Process::destroyForcibly);
        }
    }

    private List<String> command(String target, String query, String format) {
        List<String> command = new ArrayList<>(List.of(program, query, format));
        if (!target.equals(ALL_GPUS)) {
            command.add("--id=" + target);
        }
        return command;
    }

    private static Result answerOf(Process ended) {
        try {
            return new Result(
                    ended.exitValue(), new String(ended.getInputStream().readAllBytes(), UTF_8));
        } catch (IOException failure) {
            return new Result(ended.exitValue(), String.valueOf(failure.getMessage()));
        }
    }
}
