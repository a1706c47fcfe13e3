package dev.weft.client.console;

import java.io.PrintWriter;
import java.util.Comparator;
import java.util.Optional;
import org.apache.commons.text.similarity.DamerauLevenshteinDistance;
import picocli.CommandLine;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.UnmatchedArgumentException;

/** Says what is wrong with a command line that cannot be parsed. */
final class UsageErrors {
    private static final int MAX_TYPOS = 2;

    private UsageErrors() {}

    static int explain(ParameterException error) {
        CommandLine command = error.getCommandLine();
        PrintWriter err = command.getErr();
        if (error instanceof UnmatchedArgumentException unmatched
                && !unmatched.getUnmatched().isEmpty()) {
            explain(unmatched, command, err);
        } else {
            err.println("weft: " + error.getMessage());
        }
        err.println("See '" + command.getCommandSpec().qualifiedName() + " --help'.");
        return CommandLine.ExitCode.USAGE;
    }

    private static void explain(UnmatchedArgumentException error, CommandLine command, PrintWriter err) {
        String word = error.getUnmatched().get(0);
        String quoted = "'" + Text.printable(word) + "'";
        if (error.isUnknownOption() && command.getParent() == null) {
            err.println("weft: " + quoted + " is not an option of weft itself; a command's options go after its name");
        } else if (error.isUnknownOption()) {
            err.println("weft: " + error.getMessage());
            error.printSuggestions(err);
            if (hasReadProgram(command)) {
                err.println("If it is the program's own option, put -- before the program's name.");
            }
        } else if (command.getSubcommands().isEmpty()) {
            err.println("weft: " + quoted + " is one argument too many");
        } else {
            err.println("weft: there is no command " + quoted);
            nearest(word, command)
                    .ifPresent(name -> err.println(
                            "Did you mean '" + command.getCommandSpec().qualifiedName() + " " + name + "'?"));
        }
    }

    private static boolean hasReadProgram(CommandLine command) {
        return command.getCommandSpec().positionalParameters().stream()
                .anyMatch(words -> words.paramLabel().equals("COMMAND")
                        && !words.stringValues().isEmpty());
    }

    /** Picocli's own suggestions compare pairs of letters, so they miss a typo that swaps two letters. */
    private static Optional<String> nearest(String word, CommandLine command) {
        var typos = new DamerauLevenshteinDistance();
        return command.getSubcommands().keySet().stream()
                .filter(name -> typos.apply(word, name) <= Math.min(MAX_TYPOS, name.length() / 2))
                .min(Comparator.comparing(name -> typos.apply(word, name)));
    }
}
