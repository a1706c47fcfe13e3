package dev.weft.client.jobs;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weft.client.console.Text;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.JobView;
import dev.weft.contracts.jobs.LaunchSpec;
import java.io.File;
import java.io.PrintStream;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Tells a user whose job lacks a file of the current folder that the folder was not sent. */
final class UploadAdvice {

    private static final Pattern COMPLAINT =
            Pattern.compile("(?i)no such file|not found|no module named|can(not|'t) open|does not exist");

    /** A name with a dot or a slash, a quoted one, or one that a colon follows. Any other word is the message's own. */
    private static final Pattern NAME =
            Pattern.compile("(?<![\\w./+-])(?:[\\w+-]*+[./][\\w./+-]++|[\\w+-]++(?=['\":]))");

    private UploadAdvice() {}

    /** For a process that will start in an empty folder, though its command names a script of the current one. */
    static Optional<String> forCommand(JsonNode job) {
        if (Stream.of("bundle", "workdir", "image").anyMatch(job::hasNonNull)) {
            return Optional.empty();
        }
        return job.path("command")
                .valueStream()
                .map(word -> word.asString(""))
                .filter(word -> word.contains(".") && isHere(word) && new File(word).isFile())
                .findFirst()
                .map(UploadAdvice::addUpload);
    }

    /** For a job whose last words, or whose failed launch, name a missing file that the current folder has. */
    static Optional<String> forFailure(JobView job, String lastOutput) {
        LaunchSpec launch = job.spec().launch();
        boolean ranHere =
                launch.image() == null && new File("").getAbsolutePath().equals(launch.workdir());
        if (job.state() != JobState.FAILED || launch.bundle() != null || ranHere) {
            return Optional.empty();
        }
        String reason = job.reason() == null ? "" : job.reason().message();
        return (reason + "\n" + lastOutput)
                .lines()
                .filter(line -> COMPLAINT.matcher(line).find())
                .flatMap(line -> NAME.matcher(line).results().flatMap(name -> spellings(name.group(), line, launch)))
                .filter(UploadAdvice::isHere)
                .findFirst()
                .map(UploadAdvice::addUpload);
    }

    /** Python makes a script's path absolute before it complains, and names a module without its ending. */
    private static Stream<String> spellings(String name, String line, LaunchSpec launch) {
        if (name.startsWith("/")) {
            return Stream.concat(
                    Stream.of(name.replaceFirst(".*\\.\\d+/work/", "")),
                    launch.command().stream()
                            .flatMap(argument -> Stream.of(argument.split("\\s+", -1)))
                            .filter(word -> name.endsWith("/" + word)));
        }
        String module = name.replace('.', '/');
        return line.contains("No module named") ? Stream.of(module + ".py", module) : Stream.of(name);
    }

    private static boolean isHere(String name) {
        return !name.matches("[./]*|/.*|\\.\\./.*") && new File(name).exists();
    }

    private static String addUpload(String name) {
        return "weft: " + Text.printable(name) + " is in this folder, which the job does not get."
                + " To send the folder, add before the command: --upload .";
    }

    /** Passes a job's output on, and remembers its end. */
    static final class WatchedOutput extends PrintStream {

        private final byte[] last = new byte[8192];
        private int length;

        WatchedOutput(PrintStream out) {
            super(out);
        }

        @Override
        public void write(byte[] bytes, int offset, int count) {
            super.write(bytes, offset, count);
            int added = Math.min(count, last.length);
            int kept = Math.min(length, last.length - added);
            System.arraycopy(last, length - kept, last, 0, kept);
            System.arraycopy(bytes, offset + count - added, last, kept, added);
            length = kept + added;
        }

        String tail() {
            return new String(last, 0, length, UTF_8);
        }
    }
}
