package dev.weft.client.console;

import dev.weft.contracts.json.Json;
import java.io.PrintWriter;
import java.util.function.Consumer;
import picocli.CommandLine.Help.Ansi;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** Mixed into each command that prints data: gives it {@code --json} and its streams. */
public final class Output {
    @Option(names = "--json", description = "Print JSON, and nothing else, on standard output.")
    private boolean json;

    @Spec(Spec.Target.MIXEE)
    private CommandSpec command;

    /** Prints {@code data} as JSON if that was asked for, and otherwise lets {@code forPeople} print. */
    public void print(Object data, Consumer<PrintWriter> forPeople) {
        PrintWriter out = command.commandLine().getOut();
        if (json) {
            out.println(Json.write(data));
        } else {
            forPeople.accept(out);
        }
        out.flush();
    }

    public boolean isJson() {
        return json;
    }

    public PrintWriter err() {
        return command.commandLine().getErr();
    }

    /** On for a terminal. {@code NO_COLOR} turns it off, and {@code CLICOLOR_FORCE=1} on. */
    public boolean colour() {
        return Ansi.AUTO.enabled();
    }
}
