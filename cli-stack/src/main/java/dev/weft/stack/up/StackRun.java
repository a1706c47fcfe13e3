package dev.weft.stack.up;

import static java.util.Objects.requireNonNull;

import dev.weft.client.command.WeftClient;
import dev.weft.client.console.CommandException;
import dev.weft.client.console.HostShape;
import dev.weft.stack.demo.DemoService;
import dev.weft.client.local.DataFolder;
import dev.weft.stack.folder.DataFolderLock;
import dev.weft.client.local.LocalStacks;
import dev.weft.client.local.PrivateFiles;
import dev.weft.contracts.access.Role;
import dev.weft.executor.LocalWork;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletionException;

/** One run of {@code weft up}: from taking the data folder, through the ready line, to the last words. */
final class StackRun {
    /** The link to the web page ends up in scrollback and journals, so it has a token of its own that expires. */
    private static final Duration LINK_LIFE = Duration.ofDays(7);

    private final UpRequest request;
    private final DataFolder folder;
    private final StackMessages say;
    private final PrintWriter out;

    StackRun(UpRequest request, PrintWriter out) {
        this.request = request;
        this.folder = request.folder();
        this.out = out;
        this.say = new StackMessages(folder, out);
    }

    void run() {
        Map<String, Object> executor = request.executor().settings();
        if (folder.isJoinedHosts()) {
            throw CommandException.badInput(folder + " is a joined host's folder: choose another --data");
        }
        try (var stop = new StopSignal()) {
            try (DataFolderLock lock = DataFolderLock.acquire(folder);
                    var watch = new StackMonitor(folder, out::println, stop::fail);
                    GatewayPorts doors = GatewayPorts.open(request)) {
                lock.recordRunning(doors.localUrl());
                LocalStacks.ofThisUser().announce(folder);
                serve(doors, executor, stop, watch);
                say.stopped(LocalWork.running(folder.executor()));
            } catch (IOException failure) {
                throw CommandException.failed("cannot run a stack on " + folder + ": " + failure);
            }
        }
    }

    private void serve(GatewayPorts doors, Map<String, Object> executor, StopSignal stop, StackMonitor watch)
            throws IOException {
        try (var stack = new Stack(request, doors, watch)) {
            var memory = new SavedUpSettings(request);
            say.starting();
            InheritedExecutorFolder.takeOver(folder, say.out());
            StackLogging.sendTo(folder);
            LocalHosts hosts = LocalHosts.choose(request, memory.hosts());
            var api = new WeftClient(doors.localUrl(), pin(folder.tokenFile(), doors));
            var readiness = new StackReadiness(
                    api, stack.admissionUrl(), PrivateFiles.secret(folder.innerTokenFile()), hosts.names());
            stop.awaitOr(stack.start(hosts, executor));
            if (readiness.await(stop, folder.log())) {
                memory.save();
                warmUp(api);
                if (request.listen() != null && !Files.exists(folder.joinTokenFile())) {
                    PrivateFiles.write(folder.joinTokenFile(), api.createToken("hosts", Role.JOIN) + "\n");
                }
                if (Files.exists(folder.joinTokenFile())) {
                    pin(folder.joinTokenFile(), doors);
                }
                say.ready(doors, api.createSignInToken(LINK_LIFE), hosts, request.listen() != null);
                if (stack.awaitsRestoreConfirmation()) {
                    say.restoreAwaitsConfirmation();
                }
                if (request.demo()) {
                    submitDemo(api, requireNonNull(hosts.shape()));
                }
                stop.await();
            }
            say.stopping();
        } catch (CompletionException failure) {
            throw ComponentGroup.explain(failure, folder.log());
        } finally {
            LocalStacks.ofThisUser().withdraw(folder);
        }
    }

    /** A job that is always refused loads the classes that the user's first one needs, and leaves nothing behind. */
    private static void warmUp(WeftClient api) {
        try {
            api.submit(Map.of("command", List.of("true"), "gpus", 1, "priority", Integer.MAX_VALUE));
        } catch (CommandException refused) {
            // As intended.
        }
    }

    /** The stack is of use without its demo, so a failure here does not stop it. */
    private void submitDemo(WeftClient api, HostShape hosts) throws IOException {
        try {
            var service = new DemoService(hosts);
            if (service.fits()) {
                service.put(api, LocalNetwork.advertised(request.address()));
            }
            say.demo(new DemoJobs(service.rest()).submitTo(api, service.queueForTheRest(api)));
            if (service.fits()) {
                service.spotJobs().forEach(api::submit);
                service.sendTraffic(api);
                say.demoService();
            }
        } catch (CommandException failure) {
            say.demoFailed(String.valueOf(failure.getMessage()));
        }
    }

    /** A token's file is what gets copied to another machine, so it must name the key that is served there. */
    private static String pin(Path tokenFile, GatewayPorts doors) throws IOException {
        String token = PrivateFiles.secret(tokenFile);
        String pinned = doors.pinned(token);
        if (!pinned.equals(token)) {
            PrivateFiles.write(tokenFile, pinned + "\n");
        }
        return pinned;
    }
}
