package dev.weft.stack.up;

import static java.util.Objects.requireNonNull;

import dev.weft.client.command.WeftClient;
import dev.weft.client.console.CommandException;
import dev.weft.client.console.HostShape;
import dev.weft.client.local.LocalStacks;
import dev.weft.client.local.PrivateFiles;
import dev.weft.client.local.StackDataFolder;
import dev.weft.contracts.access.Role;
import dev.weft.executor.LocalWork;
import dev.weft.stack.demo.DemoService;
import dev.weft.stack.folder.DataFolderLock;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletionException;

/**
 * One run of {@code weft up}: it locks the data folder, starts the stack, and keeps it running until it is told to
 * stop.
 */
final class StackRun {
    /** The link to the web page ends up in scrollback and journals, so it has a token of its own that expires. */
    private static final Duration SIGN_IN_LINK_LIFETIME = Duration.ofDays(7);

    private final UpRequest request;
    private final StackDataFolder folder;
    private final StackMessages messages;
    private final PrintWriter out;

    StackRun(UpRequest request, PrintWriter out) {
        this.request = request;
        this.folder = request.folder();
        this.out = out;
        this.messages = new StackMessages(folder, out);
    }

    void run() {
        Map<String, Object> executor = request.executor().settings();
        if (folder.belongsToJoinedHost()) {
            throw CommandException.badInput(folder + " is a joined host's folder: choose another --data");
        }
        try (var stop = new StopSignal()) {
            try (DataFolderLock lock = DataFolderLock.acquire(folder);
                    var monitor = new StackMonitor(folder, out::println, stop::fail);
                    GatewayPorts gatewayPorts = GatewayPorts.open(request)) {
                lock.recordRunning(gatewayPorts.localUrl());
                LocalStacks.ofThisUser().register(folder);
                serve(gatewayPorts, executor, stop, monitor);
                messages.stopped(LocalWork.running(folder.executor()));
            } catch (IOException failure) {
                throw CommandException.failed("cannot run a stack on " + folder + ": " + failure);
            }
        }
    }

    private void serve(GatewayPorts gatewayPorts, Map<String, Object> executor, StopSignal stop, StackMonitor monitor)
            throws IOException {
        try (var stack = new Stack(request, gatewayPorts, monitor)) {
            var savedSettings = new SavedUpSettings(request);
            messages.starting();
            InheritedExecutorFolder.takeOver(folder, messages.out());
            StackLogging.sendTo(folder);
            LocalHosts hosts = LocalHosts.choose(request, savedSettings.hosts());
            var api = new WeftClient(gatewayPorts.localUrl(), pinTokenFile(folder.tokenFile(), gatewayPorts));
            var readiness = new StackReadiness(
                    api, stack.admissionUrl(), PrivateFiles.secret(folder.innerTokenFile()), hosts.names());
            stop.awaitOr(stack.start(hosts, executor));
            if (readiness.await(stop, folder.log())) {
                savedSettings.save();
                warmUp(api);
                if (request.listen() != null && !Files.exists(folder.joinTokenFile())) {
                    PrivateFiles.write(folder.joinTokenFile(), api.createToken("hosts", Role.JOIN) + "\n");
                }
                if (Files.exists(folder.joinTokenFile())) {
                    pinTokenFile(folder.joinTokenFile(), gatewayPorts);
                }
                messages.ready(
                        gatewayPorts, api.createSignInToken(SIGN_IN_LINK_LIFETIME), hosts, request.listen() != null);
                if (stack.awaitsRestoreConfirmation()) {
                    messages.restoreAwaitsConfirmation();
                }
                if (request.demo()) {
                    submitDemo(api, requireNonNull(hosts.shape()));
                }
                stop.await();
            }
            messages.stopping();
        } catch (CompletionException failure) {
            throw ComponentGroup.explain(failure, folder.log());
        } finally {
            LocalStacks.ofThisUser().unregister(folder);
        }
    }

    /**
     * Submits a job that is always refused. That loads the classes which the user's first job needs, and stores
     * nothing.
     */
    private static void warmUp(WeftClient api) {
        try {
            api.submit(Map.of("command", List.of("true"), "gpus", 1, "priority", Integer.MAX_VALUE));
        } catch (CommandException refused) {
            // As intended.
        }
    }

    /** The stack is useful without its demo, so a failure here does not stop it. */
    private void submitDemo(WeftClient api, HostShape hosts) throws IOException {
        try {
            var service = new DemoService(hosts);
            if (service.fits()) {
                service.put(api, LocalNetwork.advertised(request.address()));
            }
            messages.demo(new DemoJobs(service.hostsLeftForJobs()).submitTo(api, service.createJobQueue(api)));
            if (service.fits()) {
                service.spotJobs().forEach(api::submit);
                service.sendTraffic(api);
                messages.demoService();
            }
        } catch (CommandException failure) {
            messages.demoFailed(String.valueOf(failure.getMessage()));
        }
    }

    /** Users copy token files to other machines, so this writes the pin of the current certificate into the file. */
    private static String pinTokenFile(Path tokenFile, GatewayPorts gatewayPorts) throws IOException {
        String token = PrivateFiles.secret(tokenFile);
        String pinned = gatewayPorts.withPin(token);
        if (!pinned.equals(token)) {
            PrivateFiles.write(tokenFile, pinned + "\n");
        }
        return pinned;
    }
}
