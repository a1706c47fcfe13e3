package dev.weft.client.console;

import static java.util.Objects.requireNonNullElse;

import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ScopeType;

/** The parent of every subcommand. It gives them their help options, and the same way of reporting errors. */
@Command(
        name = "weft",
        description = "A GPU cluster scheduler that plans a grid of GPUs and time.",
        mixinStandardHelpOptions = true,
        scope = ScopeType.INHERIT,
        versionProvider = RootCommand.Version.class)
public final class RootCommand {
    private RootCommand() {}

    /** Returns the {@code weft} command with these subcommands. */
    public static CommandLine with(List<Class<?>> commands) {
        var weft = new CommandLine(new RootCommand());
        // Picocli applies a subcommand's model transformer only if it is added as a CommandLine, not as a class.
        commands.forEach(command -> weft.addSubcommand(new CommandLine(command)));
        return weft.setExpandAtFiles(false)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setParameterExceptionHandler((error, args) -> UsageErrors.explain(error))
                .setExecutionExceptionHandler((failure, command, parsed) -> {
                    if (failure instanceof CommandException expected) {
                        command.getErr().println("weft: " + expected.getMessage());
                        return expected.exitCode();
                    }
                    throw failure;
                });
    }

    static final class Version implements CommandLine.IVersionProvider {
        @Override
        public String[] getVersion() {
            return new String[] {
                "weft " + requireNonNullElse(RootCommand.class.getPackage().getImplementationVersion(), "(unpackaged)")
            };
        }
    }
}
