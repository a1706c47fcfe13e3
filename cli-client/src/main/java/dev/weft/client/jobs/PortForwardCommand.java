package dev.weft.client.jobs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.weft.client.api.Api;
import dev.weft.client.api.ApiFailure;
import dev.weft.client.api.WaitBudget;
import dev.weft.client.command.ClientCommand;
import dev.weft.client.command.DisplayFormat;
import dev.weft.client.command.Endpoint;
import dev.weft.client.command.OutageTolerance;
import dev.weft.client.console.CommandException;
import dev.weft.client.console.ExitHook;
import dev.weft.client.console.Text;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.JobView;
import dev.weft.contracts.tunnel.Multiplexer;
import dev.weft.contracts.tunnel.TunnelChannel;
import dev.weft.contracts.tunnel.TunnelRequest;
import dev.weft.contracts.tunnel.TunnelView;
import java.io.IOException;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.time.temporal.ChronoUnit;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
        name = "port-forward",
        description = "Reach a port of your job at 127.0.0.1 on this machine, until the job ends or you press Ctrl-C.",
        footer = "%nThe job must have been submitted with --ports PORT.%nExample: weft port-forward $id 8888")
public final class PortForwardCommand extends ClientCommand {

    private static final Pattern PORTS = Pattern.compile("(?:(\\d{1,5}):)?(\\d{1,5})");

    @Parameters(index = "0", paramLabel = "ID", description = "The job.")
    private String id;

    @Parameters(
            index = "1",
            paramLabel = "[LOCAL:]PORT",
            description = "The job's port, after the one to use here. Default: the same if it is free. 0 takes any.")
    private String ports;

    @Option(names = "--host", paramLabel = "HOST", description = "Default: the job's first.")
    private @Nullable String host;

    @Spec
    private CommandSpec command;

    private int port;
    private @Nullable Integer namedLocal;
    private @Nullable LocalPort local;

    @Override
    protected void checkInput() {
        Matcher given = PORTS.matcher(ports);
        if (given.matches()) {
            namedLocal = given.group(1) == null ? null : Integer.valueOf(given.group(1));
            port = Integer.parseInt(given.group(2));
        }
        if (port < 1 || Math.max(port, requireNonNullElse(namedLocal, 0)) > TunnelRequest.MAX_PORT) {
            throw CommandException.badInput("the port must look like 8888 or 9000:8888, with numbers up to "
                    + TunnelRequest.MAX_PORT + ", and is \"" + Text.printable(ports) + "\"");
        }
    }

    @Override
    protected int run(Endpoint stack) {
        // A port that is taken is reported before the wait. The job's own number is left alone until its host is known.
        if (namedLocal != null && namedLocal != port) {
            local = listen(namedLocal);
        }
        try {
            Optional<TunnelView> tunnel = awaitTunnel(stack, true);
            while (tunnel.isPresent()) {
                carry(stack, tunnel.get());
                tunnel = awaitTunnel(stack, false);
            }
            return 0;
        } finally {
            if (local != null) {
                local.close();
            }
        }
    }

    /** Opens a tunnel as soon as the job runs. Returns empty if the job has ended since an earlier tunnel. */
    private Optional<TunnelView> awaitTunnel(Endpoint stack, boolean first) {
        var budget = new WaitBudget(ChronoUnit.FOREVER.getDuration());
        var outage = new OutageTolerance(OutageTolerance.LONGEST, notes());
        boolean answered = !first;
        boolean waiting = false;
        for (; ; budget.pause()) {
            try {
                JobView job = Api.read(stack.api().jobs().get(id), JobView.class);
                answered = true;
                if (job.state().hasEnded() && first) {
                    throw CommandException.badInput("there is no port to forward: " + DisplayFormat.status(job));
                } else if (job.state().hasEnded()) {
                    notes().println("The tunnel has ended: " + DisplayFormat.status(job));
                    return Optional.empty();
                }
                // One try is made at once, so that a wrong port or user is refused before the wait.
                Optional<TunnelView> tunnel =
                        !waiting || job.state() == JobState.RUNNING ? open(stack) : Optional.empty();
                if (tunnel.isPresent()) {
                    return tunnel;
                } else if (!waiting && (first || job.state() != JobState.RUNNING)) {
                    notes().println("Waiting for " + DisplayFormat.status(job));
                    waiting = true;
                }
                outage.end();
            } catch (ApiFailure failure) {
                if (!answered) {
                    throw failure;
                }
                outage.tolerate(failure);
            }
        }
    }

    private Optional<TunnelView> open(Endpoint stack) {
        try {
            return Optional.of(
                    Api.read(stack.api().tunnels().start(id, new TunnelRequest(port, host)), TunnelView.class));
        } catch (ApiFailure failure) {
            if (failure.code().equals("not_running")) {
                return Optional.empty();
            }
            throw failure;
        }
    }

    /** Returns when the tunnel has ended, with its attempt or because its host has forgotten it. */
    private void carry(Endpoint stack, TunnelView tunnel) {
        var session = new ExecConnection(stack, Api::tunnels, id, tunnel.id(), notes());
        var onCtrlC = new ExitHook(session::close);
        Multiplexer connections = Multiplexer.ofClient();
        try (onCtrlC;
                session;
                connections) {
            if (local == null) {
                local = listenFor(tunnel);
            }
            local.leadTo(connections);
            PrintWriter out = command.commandLine().getOut();
            out.println(Text.printable("Forwarding %s:%d to port %d of %s on %s"
                    .formatted(LocalPort.ADDRESS, local.number(), port, id, tunnel.host())));
            out.flush();
            session.relayStreams(
                    connections.outgoing(), new PrintStream(connections.incoming(), false, UTF_8), System.err);
        } catch (ApiFailure failure) {
            if (failure.kind() == ApiFailure.Kind.REFUSED && !failure.code().equals("no_such_session")) {
                throw failure;
            }
        } finally {
            if (local != null) {
                local.leadTo(null);
            }
            awaitClosed(connections);
        }
    }

    /** Where the job runs on this very machine, taking its port could keep its server from starting. */
    private LocalPort listenFor(TunnelView tunnel) {
        boolean jobIsHere = tunnel.network() != null && tunnel.network().equals(TunnelView.ownNetwork());
        if (jobIsHere && namedLocal != null) {
            throw CommandException.badInput("the job runs on this machine, and needs port " + port
                    + " itself: name another local port, or none");
        } else if (namedLocal != null) {
            return listen(namedLocal);
        }
        try {
            if (!jobIsHere) {
                return new LocalPort(port);
            }
            notes().println("The job runs on this machine and needs port " + port + " itself, so another is used.");
        } catch (IOException taken) {
            notes().println("Port " + port + " is not free on this machine, so another is used.");
        }
        return listen(0);
    }

    private static LocalPort listen(int number) {
        try {
            return new LocalPort(number);
        } catch (IOException failure) {
            throw CommandException.badInput("cannot listen on " + LocalPort.ADDRESS + ":" + number + " ("
                    + failure.getMessage() + "): name another local port, or 0 for any");
        }
    }

    /** The last bytes of a job that has ended may not have been read yet, and would be lost if the command exited. */
    private static void awaitClosed(Multiplexer connections) {
        try {
            connections.awaitClosed(TunnelChannel.LINGER);
        } catch (InterruptedException stopping) {
            Thread.currentThread().interrupt();
        }
    }

    private PrintWriter notes() {
        return command.commandLine().getErr();
    }
}
