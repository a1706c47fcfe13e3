package dev.weft.cli;

import java.io.PrintWriter;
import picocli.AutoComplete;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
        name = "completion",
        description = "Print a script that makes a shell complete weft's commands and options.",
        footer = "%nExample: source <(weft completion bash)")
final class CompletionCommand implements Runnable {
    enum Shell {
        BASH,
        ZSH
    }

    @Parameters(paramLabel = "SHELL", arity = "0..1", description = "bash (the default) or zsh.")
    private Shell shell = Shell.BASH;

    @Spec
    private CommandSpec command;

    @Override
    public void run() {
        PrintWriter out = command.commandLine().getOut();
        if (shell == Shell.ZSH) {
            // The script relies on zsh's emulation of bash completion, which needs zsh's own completion to be loaded.
            out.println("(( $+functions[compdef] )) || { autoload -U compinit && compinit; }");
        }
        out.print(AutoComplete.bash("weft", Weft.commandLine()));
        out.flush();
    }
}
