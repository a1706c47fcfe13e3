package dev.weft.stack.up;

import dev.weft.client.console.CommandException;
import dev.weft.client.console.Text;
import dev.weft.client.local.StackDataFolder;
import dev.weft.contracts.access.HostProtocol;
import dev.weft.contracts.api.Names;
import dev.weft.contracts.bus.HostReport;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/**
 * Only the options of {@code weft executor}. Every command loads this class, so the work is in {@link JoinedHostRun}.
 */
@Command(
        name = "executor",
        sortOptions = false,
        description = "Make this machine a host of a stack that was started with --listen. Stays in the foreground.")
public final class ExecutorCommand implements Callable<Integer> {
    @Option(names = "--join", required = true, paramLabel = "URL", description = "As 'weft up --listen' prints it.")
    private String join;

    @Option(
            names = "--token-file",
            required = true,
            paramLabel = "FILE",
            description = "Holds a join token or an admin's. It is read only to get this host's own credential.")
    private Path tokenFile;

    @Option(
            names = "--pool",
            paramLabel = "NAME",
            defaultValue = Names.DEFAULT_POOL,
            description = "Default: ${DEFAULT-VALUE}.")
    private String pool;

    @Option(
            names = "--name",
            paramLabel = "NAME",
            description = "Default: the name that --data joined under, or the machine's.")
    private @Nullable String name;

    @Option(
            names = "--data",
            paramLabel = "DIR",
            description = "For the credential, the journal and the logs. Default: ~/.weft-hosts/NAME.")
    private @Nullable Path data;

    @Option(
            names = "--gpus",
            paramLabel = "N",
            description =
                    "Pretend to have this many; the work is still real. With 0 it runs only CPU jobs. Default: this"
                            + " machine's GPUs, if it has any.")
    private @Nullable Integer gpus;

    @Option(
            names = "--address",
            paramLabel = "ADDRESS",
            description = "Where other hosts' jobs reach this one. Default: the address that leads to the stack.")
    private @Nullable String address;

    @Option(
            names = "--allow-processes",
            description = "Run jobs without an image too. Each gets a sandbox, and sees the machine's other files.")
    private boolean allowProcesses;

    @Mixin
    private ExecutorOptions executor;

    @Spec
    private CommandSpec command;

    @Override
    public Integer call() throws IOException, InterruptedException {
        if (gpus != null && (gpus < 0 || gpus > HostReport.MAX_GPUS)) {
            throw CommandException.badInput("--gpus must be 0 to " + HostReport.MAX_GPUS + ", not " + gpus);
        }
        String host = name != null ? name : rememberedOrMachineName();
        checkName("--name", host);
        checkName("--pool", pool);
        StackDataFolder folder = data == null ? StackDataFolder.ofJoinedHost(host) : new StackDataFolder(data);
        var request = new JoinRequest(url(), tokenFile, folder, host, pool, gpus, address, allowProcesses, executor);
        new JoinedHostRun(request, command.commandLine().getOut()).run();
        return 0;
    }

    private String rememberedOrMachineName() throws IOException {
        Optional<HostProtocol.Member> lastMembership =
                data == null ? Optional.empty() : Enrolment.lastMembership(new StackDataFolder(data));
        return lastMembership.isPresent() ? lastMembership.get().host() : LocalNetwork.machineName();
    }

    private URI url() {
        try {
            URI url = new URI(join.strip());
            if (List.of("http", "https").contains(String.valueOf(url.getScheme()))
                    && url.getHost() != null
                    && url.getPort() <= UpCommand.MAX_PORT
                    && url.getRawQuery() == null
                    && url.getRawFragment() == null) {
                return url;
            }
        } catch (URISyntaxException malformed) {
            // Refused below, like any other.
        }
        throw CommandException.badInput(
                "--join must look like https://HOST:PORT, not \"" + Text.printable(join) + "\"");
    }

    private static void checkName(String option, String name) {
        if (!HostProtocol.NAME.matcher(name).matches()) {
            throw CommandException.badInput(
                    option + " takes letters, digits and . _ -, not \"" + Text.printable(name) + "\"");
        }
    }
}
