package dev.weft.stack.up;

import dev.weft.client.console.LauncherScript;
import dev.weft.client.console.Text;
import dev.weft.client.local.StackDataFolder;
import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.services.ReplicaId;
import dev.weft.stack.demo.DemoService;
import java.io.IOException;
import java.io.PrintWriter;
import java.net.URI;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The messages that {@code weft up} prints on the terminal. */
record StackMessages(StackDataFolder folder, PrintWriter out) {
    void starting() {
        out.println("Starting Weft on " + folder + " ...");
    }

    /** The page's token is in the fragment, which a browser sends to no server. */
    void ready(GatewayPorts gatewayPorts, String pageToken, LocalHosts hosts, boolean listening) throws IOException {
        URI url = gatewayPorts.localUrl();
        out.println("Weft is ready at " + url);
        out.println("  Page:   " + url.resolve("/#token=" + pageToken));
        out.println("  GPUs:   " + hosts.describe());
        out.println("  Token:  " + folder.tokenFile());
        out.println("  API:    " + url.resolve("/docs"));
        if (gatewayPorts.secure() != null) {
            out.println("  HTTPS:  " + gatewayPorts.publicUrl() + ", with the certificate "
                    + gatewayPorts.secure().certificate());
        }
        out.println("  Log:    " + folder.log());
        out.println();
        if (listening) {
            out.println("To add a host, copy the token file to it and run this there.");
            out.println("  %s executor --join %s --token-file %s"
                    .formatted(
                            LauncherScript.command(),
                            gatewayPorts.publicUrl(),
                            Text.shellWord(folder.joinTokenFile().toString())));
            out.println("It runs containers only, unless you add --allow-processes.");
            out.println();
        }
        out.println("In another terminal:");
        // Without a time limit the job's estimate is hours, so it could not backfill the GPUs that the demo's wide job
        // claims.
        out.println("  " + command("submit") + " --gpus 1 --time-limit 10s -- sh -c 'echo \"$CUDA_VISIBLE_DEVICES\"'");
        out.println("  " + command("jobs"));
        out.println("  " + command("down"));
    }

    void restoreAwaitsConfirmation() {
        out.println();
        out.println("This stack was restored from a backup. The backup's tokens are refused and its queued jobs wait.");
        out.println("Revoke and cancel again what was revoked and cancelled since the backup, and then run:");
        out.println("  " + command("confirm-restore"));
    }

    void demo(Map<String, String> ids) {
        out.println();
        out.println("Submitted " + ids.size() + " demo jobs, which last some minutes. What to look at:");
        suggest("what runs on each GPU, and what is planned", command("grid"));
        suggest("each job's state", command("jobs"));
        suggest("why the widest job waits, and until when", command("show") + " " + ids.get(DemoJobs.WAITING));
        suggest("a job's progress, and the GPUs it was given", command("logs") + " " + ids.get(DemoJobs.FIRST));
        suggest("a job that fails on purpose, with exit code 3", command("show") + " " + ids.get(DemoJobs.FAILING));
    }

    void demoService() {
        out.println("The service " + DemoService.NAME + " gets a day of traffic every " + DemoService.DAY.toMinutes()
                + " minutes. Spot jobs borrow its GPUs at night, and save and leave as it grows:");
        suggest("its load and its replicas", command("service show") + " " + DemoService.NAME);
        suggest("give its GPUs back for good", command("service delete") + " " + DemoService.NAME);
    }

    void demoFailed(String cause) {
        out.println("The demo could not be submitted: " + cause);
    }

    void stopping() {
        out.println("Stopping Weft ...");
    }

    /**
     * Prints nothing unless the stack has been started with {@code --listen} at some time, and so may have joined
     * hosts.
     */
    void joinedHostsKeepRunning() {
        if (Files.exists(folder.joinTokenFile())) {
            out.println("Work on joined hosts runs on, and they report it when the stack is back. To stop it, run"
                    + " 'weft down --data DIR' on each, with its executor's folder.");
        }
    }

    void stopped(List<AttemptId> running) {
        joinedHostsKeepRunning();
        if (running.isEmpty()) {
            out.println("Weft has stopped. No work was left running here.");
        } else {
            out.println(
                    "Weft has stopped. Ctrl-C leaves its %s running, for the next 'weft up'. This stops the work too:"
                            .formatted(count(running)));
            out.println("  " + command("down"));
        }
    }

    /** Such as "2 jobs and 1 replica". */
    static String count(List<AttemptId> work) {
        long replicas = work.stream()
                .filter(id -> ReplicaId.parse(id.jobId()).isPresent())
                .count();
        return Stream.of(counted(work.size() - replicas, "job"), counted(replicas, "replica"))
                .flatMap(Optional::stream)
                .collect(Collectors.joining(" and "));
    }

    private static Optional<String> counted(long count, String noun) {
        return count == 0 ? Optional.empty() : Optional.of(count + " " + noun + (count == 1 ? "" : "s"));
    }

    /** The command for this stack, written so that it also works in another shell, where WEFT_DATA may not be set. */
    String command(String name) {
        String command = LauncherScript.command() + " " + name;
        return folder.equals(StackDataFolder.inHome())
                ? command
                : command + " --data " + Text.shellWord(folder.toString());
    }

    private void suggest(String what, String command) {
        out.println("  " + what + ":");
        out.println("    " + command);
    }
}
