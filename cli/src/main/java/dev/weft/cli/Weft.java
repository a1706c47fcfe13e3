package dev.weft.cli;

import static java.util.Objects.requireNonNullElse;

import dev.weft.cli.access.AuditCommand;
import dev.weft.cli.access.SecretCommand;
import dev.weft.cli.access.TokenCommand;
import dev.weft.cli.backup.BackupCommand;
import dev.weft.cli.backup.ConfirmRestoreCommand;
import dev.weft.cli.backup.RestoreCommand;
import dev.weft.cli.bench.BenchCommand;
import dev.weft.cli.console.CommandException;
import dev.weft.cli.fleet.DrainCommand;
import dev.weft.cli.fleet.ForgetCommand;
import dev.weft.cli.fleet.GridCommand;
import dev.weft.cli.fleet.HostsCommand;
import dev.weft.cli.fleet.ResumeCommand;
import dev.weft.cli.forecast.ForecastCommand;
import dev.weft.cli.jobs.ApplyCommand;
import dev.weft.cli.jobs.CancelCommand;
import dev.weft.cli.jobs.EventsCommand;
import dev.weft.cli.jobs.ExecCommand;
import dev.weft.cli.jobs.ForecastsCommand;
import dev.weft.cli.jobs.JobsCommand;
import dev.weft.cli.jobs.LogsCommand;
import dev.weft.cli.jobs.PriorityCommand;
import dev.weft.cli.jobs.RunCommand;
import dev.weft.cli.jobs.ShowCommand;
import dev.weft.cli.jobs.SubmitCommand;
import dev.weft.cli.jobs.WaitCommand;
import dev.weft.cli.plan.CompareCommand;
import dev.weft.cli.plan.PlanCommand;
import dev.weft.cli.replay.ReplayCommand;
import dev.weft.cli.services.ServiceCommand;
import dev.weft.cli.services.TrafficCommand;
import dev.weft.cli.sharing.PoolCommand;
import dev.weft.cli.sharing.QueueCommand;
import dev.weft.cli.sharing.UsageCommand;
import dev.weft.cli.up.DownCommand;
import dev.weft.cli.up.ExecutorCommand;
import dev.weft.cli.up.UpCommand;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ScopeType;

/** The {@code weft} command. */
@Command(
        name = "weft",
        description = "A GPU cluster scheduler that plans a grid of GPUs and time.",
        mixinStandardHelpOptions = true,
        scope = ScopeType.INHERIT,
        versionProvider = Weft.Version.class)
public final class Weft {
    private static final List<Class<?>> COMMANDS = List.of(
            UpCommand.class,
            DownCommand.class,
            BackupCommand.class,
            RestoreCommand.class,
            ConfirmRestoreCommand.class,
            ExecutorCommand.class,
            SubmitCommand.class,
            RunCommand.class,
            ApplyCommand.class,
            JobsCommand.class,
            ShowCommand.class,
            LogsCommand.class,
            ExecCommand.class,
            WaitCommand.class,
            CancelCommand.class,
            PriorityCommand.class,
            EventsCommand.class,
            HostsCommand.class,
            ForecastsCommand.class,
            DrainCommand.class,
            ResumeCommand.class,
            ForgetCommand.class,
            ServiceCommand.class,
            GridCommand.class,
            QueueCommand.class,
            PoolCommand.class,
            UsageCommand.class,
            TrafficCommand.class,
            TokenCommand.class,
            SecretCommand.class,
            AuditCommand.class,
            PlanCommand.class,
            CompareCommand.class,
            BenchCommand.class,
            ReplayCommand.class,
            ForecastCommand.class,
            CompletionCommand.class,
            CommandLine.HelpCommand.class);

    private Weft() {}

    public static void main(String[] args) {
        CommandLine weft = commandLine(neededFor(args))
                .setOut(new PrintWriter(System.out, true, StandardCharsets.UTF_8))
                .setErr(new PrintWriter(System.err, true, StandardCharsets.UTF_8));
        int exitCode = weft.execute(args);
        weft.getOut().flush();
        System.exit(exitCode);
    }

    public static CommandLine commandLine() {
        return commandLine(COMMANDS);
    }

    /** Reading every command's options would take longer than running a short one. Help and suggestions need them all. */
    private static List<Class<?>> neededFor(String[] args) {
        return COMMANDS.stream()
                .filter(command -> command != CommandLine.HelpCommand.class)
                .filter(command -> args.length > 0
                        && command.getAnnotation(Command.class).name().equals(args[0]))
                .findFirst()
                .map(List::<Class<?>>of)
                .orElse(COMMANDS);
    }

    private static CommandLine commandLine(List<Class<?>> commands) {
        var weft = new CommandLine(new Weft());
        // Only a command line that is made like this applies its model transformer.
        commands.forEach(command -> weft.addSubcommand(new CommandLine(command)));
        return weft.setExpandAtFiles(false)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setParameterExceptionHandler((mistake, args) -> Mistakes.explain(mistake))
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
                "weft " + requireNonNullElse(Weft.class.getPackage().getImplementationVersion(), "(unpackaged)")
            };
        }
    }
}
