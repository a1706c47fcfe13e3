package dev.weft.stack.up;

import dev.weft.client.console.CommandException;
import dev.weft.client.console.HostShape;
import dev.weft.client.local.StackDataFolder;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** Only the options of {@code weft up}. Every command loads this class, so the work is in {@link StackRun}. */
@Command(
        name = "up",
        sortOptions = false,
        description = "Run Kafka, PostgreSQL and the five services in the foreground.")
public final class UpCommand implements Callable<Integer> {
    static final int MAX_PORT = 65_535;

    @Option(
            names = "--data",
            paramLabel = "DIR",
            description = "Where the stack keeps everything. Default: $WEFT_DATA, or ~/.weft.")
    private @Nullable Path data;

    @Option(
            names = "--port",
            paramLabel = "N",
            defaultValue = "8080",
            description = "The port of the API; 0 picks a free one. Default: ${DEFAULT-VALUE}.")
    private int port;

    @Option(
            names = "--hosts",
            paramLabel = "2x8",
            converter = HostShape.Converter.class,
            description = "Pretend to have these hosts and GPUs; the work is still real. Default: the folder's last"
                    + " --hosts, or this machine's GPUs, or 2x8 if it has none.")
    private @Nullable HostShape hosts;

    @Option(names = "--no-hosts", description = "Run no work on this machine: only joined hosts do.")
    private boolean noHosts;

    @Option(
            names = "--listen",
            arity = "0..1",
            paramLabel = "ADDRESS",
            fallbackValue = LocalNetwork.WILDCARD,
            description =
                    "Serve the API on this address, or on all, and let other machines join as hosts. Beyond loopback it is HTTPS. A machine"
                            + " without GPUs then has no hosts of its own, unless --hosts is given.")
    private @Nullable String listen;

    @Mixin
    private TlsOptions tls;

    @Option(names = "--demo", description = "Start some jobs, and a service with traffic, once the stack is ready.")
    private boolean demo;

    @Option(names = "--kafka", paramLabel = "HOST:PORT", description = "Use this Kafka, and start none.")
    private @Nullable String kafka;

    @Option(
            names = "--kafka-config",
            paramLabel = "FILE",
            description = "Client properties for that Kafka, such as those of SASL and TLS.")
    private @Nullable Path kafkaConfig;

    @Option(
            names = "--postgres",
            paramLabel = "JDBC_URL",
            description = "Use this database, and start none. The user and password go in the URL, or in"
                    + " WEFT_DATABASE_USER and WEFT_DATABASE_PASSWORD.")
    private @Nullable String postgres;

    @Mixin
    private ExecutorOptions executor;

    @Spec
    private CommandSpec command;

    @Override
    public Integer call() throws IOException {
        if (port < 0 || port > MAX_PORT) {
            throw CommandException.badInput("--port must be 0 to " + MAX_PORT + ", not " + port);
        }
        if (noHosts && (hosts != null || demo)) {
            throw CommandException.badInput("--no-hosts does not go with " + (demo ? "--demo" : "--hosts"));
        }
        if (kafkaConfig != null && kafka == null) {
            throw CommandException.badInput("--kafka-config needs --kafka");
        }
        String address = listen == null ? null : LocalNetwork.literal(listen);
        tls.check(address, port);
        var request = new UpRequest(
                StackDataFolder.orDefault(data),
                port,
                address,
                tls,
                hosts,
                noHosts,
                executor,
                demo,
                kafka,
                kafkaConfig,
                postgres);
        new StackRun(request, command.commandLine().getOut()).run();
        return 0;
    }
}
