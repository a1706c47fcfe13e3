package dev.weft.stack.up;

import static dev.weft.stack.up.ExecutorOptions.PREFIX;
import static java.util.Objects.requireNonNullElse;

import dev.weft.client.console.CommandException;
import dev.weft.client.console.Text;
import dev.weft.client.local.PrivateFiles;
import dev.weft.client.local.StackDataFolder;
import dev.weft.contracts.bus.AttemptId;
import dev.weft.executor.LocalWork;
import dev.weft.executor.join.GatewayContact;
import dev.weft.executor.sandbox.PrivatePaths;
import dev.weft.stack.folder.DataFolderLock;
import dev.weft.stack.servers.ReservedPort;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.springframework.context.ApplicationEvent;
import org.springframework.context.PayloadApplicationEvent;

/** One run of {@code weft executor}: it locks the data folder, joins the stack, and runs until it is told to stop. */
final class JoinedHostRun {
    private final JoinRequest request;
    private final StackDataFolder folder;
    private final PrintWriter out;

    JoinedHostRun(JoinRequest request, PrintWriter out) {
        this.request = request;
        this.folder = request.folder();
        this.out = out;
    }

    void run() throws InterruptedException {
        Map<String, Object> userSettings = request.executor().settings();
        if (Files.exists(folder.tokenFile())) {
            throw CommandException.badInput(folder + " is a stack's folder: give the executor its own --data");
        }
        try (var stop = new StopSignal();
                DataFolderLock lock = DataFolderLock.acquire(folder)) {
            StackLogging.sendTo(folder);
            new Enrolment(request).complete();
            lock.recordRunning(request.url());
            serve(userSettings, stop);
            printStopped(LocalWork.running(folder.executor()));
        } catch (IOException failure) {
            throw CommandException.failed("cannot run an executor on " + folder + ": " + failure);
        }
    }

    private void serve(Map<String, Object> userSettings, StopSignal stop) throws IOException {
        var settings = new HashMap<String, Object>();
        settings.put(
                PREFIX + "address",
                request.address() == null ? LocalNetwork.sourceAddressFor(request.url()) : request.address());
        settings.put(PREFIX + "process-jobs", request.allowProcesses());
        settings.putAll(userSettings);
        PrivateFiles.createSecret(folder.innerTokenFile());
        settings.put("weft.inner-token-file", folder.innerTokenFile().toString());
        settings.putAll(Map.of(
                "server.port",
                0,
                "server.address",
                ReservedPort.LOOPBACK,
                "weft.join.enabled",
                true,
                "weft.join.url",
                request.url().toString(),
                "weft.join.credential-file",
                folder.credentialFile().toString(),
                PREFIX + "data",
                folder.executor().toString(),
                PREFIX + "name",
                request.host(),
                PREFIX + "pool",
                request.pool()));
        printStarting(chooseGpus(settings));
        var launcher = new ServiceLauncher(folder.scratch(), Map.of(), CompletableFuture.completedFuture(null));
        var hiddenFromJobs = new PrivatePaths(List.of(folder.path(), request.tokenFile()));
        try (var executor = new ComponentGroup()) {
            executor.start(
                    "the executor",
                    () -> launcher.start(
                            "executor",
                            ServiceLauncher.executor(request.executor(), hiddenFromJobs)
                                    .listeners((ApplicationEvent event) -> printContactChange(event)),
                            settings));
            stop.awaitOr(executor.started());
            stop.await();
        } catch (CompletionException failure) {
            throw ComponentGroup.explain(failure, folder.log());
        }
    }

    /** Adds the choice of real or pretend GPUs to {@code settings}, and returns a description of it for the user. */
    private String chooseGpus(Map<String, Object> settings) {
        Integer pretend = request.gpus();
        if (pretend != null && pretend > 0) {
            settings.put(PREFIX + "pretend-hosts", 1);
            settings.put(PREFIX + "pretend-gpus", pretend);
            return pretend + " pretend GPUs. The work is real.";
        }
        if (pretend == null) {
            LocalWork.RealGpus real = LocalWork.realGpus(folder.executor());
            if (real.count() > 0) {
                return LocalHosts.describe(real);
            }
            refuseABrokenDriver(real, LocalWork.hasNvidiaCard());
        }
        settings.put(PREFIX + "cpu-only", true);
        return "none, so this host runs only CPU jobs.";
    }

    /** A GPU host whose driver is broken or missing must not join quietly as a host without GPUs. */
    static void refuseABrokenDriver(LocalWork.RealGpus none, boolean hasNvidiaCard) {
        if (none.trouble() != null || hasNvidiaCard) {
            String cause = requireNonNullElse(none.trouble(), "the machine has an NVIDIA card, and no nvidia-smi");
            throw CommandException.failed("found no GPU (" + Text.printable(cause)
                    + "): check NVIDIA's driver, or give --gpus 0 for CPU jobs alone, or --gpus N to pretend");
        }
    }

    private void printStarting(String gpus) {
        out.println("Starting the host " + request.host() + " on " + folder + " ...");
        out.println("  GPUs:   " + gpus);
        out.println("  Jobs:   "
                + (request.allowProcesses()
                        ? "containers and processes"
                        : "containers only; --allow-processes also lets jobs without an image run"));
        out.println("  Log:    " + folder.log());
    }

    private void printContactChange(ApplicationEvent event) {
        if (event instanceof PayloadApplicationEvent<?> payloadEvent
                && payloadEvent.getPayload() instanceof GatewayContact contact) {
            out.println(
                    contact.trouble() == null
                            ? "Joined %s as %s, in pool %s.".formatted(request.url(), request.host(), request.pool())
                            : "Cannot report to %s: %s. Work runs on, and this host keeps trying."
                                    .formatted(request.url(), Text.printable(contact.trouble())));
        }
    }

    private void printStopped(List<AttemptId> work) {
        if (work.isEmpty()) {
            out.println("The executor has stopped. No work was left running.");
        } else {
            out.println(
                    "The executor has stopped. Ctrl-C leaves its %s running, for the next one. This stops the work too:"
                            .formatted(StackMessages.count(work)));
            out.println("  " + new StackMessages(folder, out).command("down"));
        }
    }
}
