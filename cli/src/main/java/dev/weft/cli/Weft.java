package dev.weft.cli;

import dev.weft.client.access.AuditCommand;
import dev.weft.client.access.SecretCommand;
import dev.weft.client.access.TokenCommand;
import dev.weft.client.apply.ApplyCommand;
import dev.weft.client.console.RootCommand;
import dev.weft.client.files.BundleCommand;
import dev.weft.client.files.CopyCommand;
import dev.weft.client.files.UploadCommand;
import dev.weft.client.fleet.ConfirmRestoreCommand;
import dev.weft.client.fleet.DrainCommand;
import dev.weft.client.fleet.ForgetCommand;
import dev.weft.client.fleet.GridCommand;
import dev.weft.client.fleet.HostsCommand;
import dev.weft.client.fleet.ResumeCommand;
import dev.weft.client.jobs.CancelCommand;
import dev.weft.client.jobs.EventsCommand;
import dev.weft.client.jobs.ExecCommand;
import dev.weft.client.jobs.ForecastsCommand;
import dev.weft.client.jobs.JobsCommand;
import dev.weft.client.jobs.LogsCommand;
import dev.weft.client.jobs.PortForwardCommand;
import dev.weft.client.jobs.PriorityCommand;
import dev.weft.client.jobs.RunCommand;
import dev.weft.client.jobs.ShowCommand;
import dev.weft.client.jobs.SubmitCommand;
import dev.weft.client.jobs.UpdateCommand;
import dev.weft.client.jobs.WaitCommand;
import dev.weft.client.services.ServiceCommand;
import dev.weft.client.services.TrafficCommand;
import dev.weft.client.sharing.PoolCommand;
import dev.weft.client.sharing.QueueCommand;
import dev.weft.client.sharing.UsageCommand;
import dev.weft.client.slurm.SbatchCommand;
import dev.weft.offline.bench.BenchCommand;
import dev.weft.offline.forecast.ForecastCommand;
import dev.weft.offline.plan.CompareCommand;
import dev.weft.offline.plan.PlanCommand;
import dev.weft.offline.replay.ReplayCommand;
import dev.weft.stack.backup.BackupCommand;
import dev.weft.stack.backup.RestoreCommand;
import dev.weft.stack.up.DownCommand;
import dev.weft.stack.up.ExecutorCommand;
import dev.weft.stack.up.UpCommand;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.Command;

/** The {@code weft} command. */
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
            SbatchCommand.class,
            UploadCommand.class,
            BundleCommand.class,
            CopyCommand.class,
            ApplyCommand.class,
            JobsCommand.class,
            ShowCommand.class,
            LogsCommand.class,
            ExecCommand.class,
            PortForwardCommand.class,
            WaitCommand.class,
            CancelCommand.class,
            UpdateCommand.class,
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
        CommandLine weft = RootCommand.with(neededFor(args))
                .setOut(new PrintWriter(System.out, true, StandardCharsets.UTF_8))
                .setErr(new PrintWriter(System.err, true, StandardCharsets.UTF_8));
        int exitCode = weft.execute(args);
        weft.getOut().flush();
        System.exit(exitCode);
    }

    public static CommandLine commandLine() {
        return RootCommand.with(COMMANDS);
    }

    /**
     * Returns only the subcommand that {@code args} names, because reading every subcommand's options takes longer than
     * running a short one. Help and typo suggestions need them all.
     */
    private static List<Class<?>> neededFor(String[] args) {
        return COMMANDS.stream()
                .filter(command -> command != CommandLine.HelpCommand.class)
                .filter(command -> args.length > 0
                        && command.getAnnotation(Command.class).name().equals(args[0]))
                .findFirst()
                .map(List::<Class<?>>of)
                .orElse(COMMANDS);
    }
}
