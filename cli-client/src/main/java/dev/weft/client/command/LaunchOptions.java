package dev.weft.client.command;

import dev.weft.client.bundle.BundleUploader;
import dev.weft.client.bundle.CodeFolder;
import dev.weft.client.console.CommandException;
import dev.weft.client.console.Text;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** The options that say what to launch. */
public final class LaunchOptions {
    private static final Pattern MOUNT = Pattern.compile("([^:]+)(?::(/[^:]*))?(?::(ro|rw))?");

    @Option(
            names = "--image",
            paramLabel = "IMAGE",
            description = "Run in a container. Default: a process on the host.")
    private @Nullable String image;

    @Option(
            names = "--image-pull-secret",
            paramLabel = "SECRET",
            description = "The secret that holds the registry's credentials.")
    private @Nullable String imagePullSecret;

    @Option(
            names = "--upload",
            paramLabel = "DIR",
            description = "Send this folder, without what .gitignore lists, and run in a copy of it.")
    private @Nullable Path upload;

    @Option(names = "--bundle", paramLabel = "ID", description = "Run in a copy of a folder that was uploaded before.")
    private @Nullable String bundle;

    @Option(
            names = "--workdir",
            paramLabel = "DIR",
            description = "Where it runs; with --upload, a folder inside that."
                    + " Default for a process on a local stack: the current folder.")
    private @Nullable String workdir;

    @Option(names = "--env", paramLabel = "NAME=VALUE", description = "A variable for it. May be repeated.")
    private List<String> env = new ArrayList<>();

    @Option(
            names = "--export",
            paramLabel = "NAME,...|ALL",
            description = "Pass these of your variables, such as PATH for an active venv. May be repeated.")
    private List<String> exports = new ArrayList<>();

    @Option(
            names = "--secret-env",
            paramLabel = "NAME=SECRET",
            description = "A variable that takes a stored secret's value. May be repeated.")
    private List<String> secretEnv = new ArrayList<>();

    @Option(
            names = "--mount",
            paramLabel = "SOURCE[:TARGET][:ro]",
            description = "A path of the host for the container to see. May be repeated.")
    private List<String> mounts = new ArrayList<>();

    public boolean namesWork(List<String> command) {
        return image != null || !command.isEmpty();
    }

    /** The current folder means something only to a stack that runs on this machine. */
    public void addTo(ObjectNode body, List<String> command, boolean stackIsLocal) {
        body.setAll(body.objectNode()
                .put("image", image)
                .put("imagePullSecret", imagePullSecret)
                .put("bundle", bundle)
                .put("workdir", workdir)
                .removeNulls());
        if (!command.isEmpty()) {
            command.forEach(body.putArray("command")::add);
        }
        KeyValueOptions.addTo(body, "env", env, "--env NAME=VALUE");
        KeyValueOptions.addTo(body, "secretEnv", secretEnv, "--secret-env NAME=SECRET");
        if (!mounts.isEmpty()) {
            ArrayNode list = body.putArray("mounts");
            mounts.forEach(mount -> addMount(list, mount, stackIsLocal));
        }
        if (upload != null || body.hasNonNull("bundle")) {
            return;
        }
        if (stackIsLocal && !body.hasNonNull("image") && workdir != null) {
            body.put("workdir", absolute(workdir));
        }
        defaultWorkdir(body, stackIsLocal);
    }

    /** Adds the caller's variables to a body that {@link #addTo} has filled. Whatever that names already wins. */
    public void exportTo(ObjectNode body, Map<String, String> environment) {
        if (exports.isEmpty()) {
            return;
        }
        String spec = String.join(",", exports);
        Map<String, String> selected = body.hasNonNull("image")
                ? ExportedVariables.selectForContainer(spec, environment)
                : ExportedVariables.select(spec, environment);
        ObjectNode variables = KeyValueOptions.objectIn(body, "env");
        selected.forEach((name, value) -> {
            if (!variables.has(name) && !body.path("secretEnv").has(name)) {
                variables.put(name, value);
            }
        });
    }

    /** Sends the folder of {@code --upload}, and names its bundle in the body. */
    public void uploadFor(ObjectNode body, Endpoint stack, PrintWriter notes) {
        if (upload != null) {
            checkUpload(body);
            body.put("bundle", BundleUploader.upload(upload, stack.api().files(), notes));
        }
    }

    /** For a dry run, which sends nothing: checks the folder, and leaves a body that is valid without it. */
    public void skipUpload(ObjectNode body) {
        if (upload != null) {
            checkUpload(body);
            var unused = CodeFolder.scan(upload);
            body.remove(List.of("bundle", "workdir"));
        }
    }

    private void checkUpload(ObjectNode body) {
        if (bundle != null) {
            throw CommandException.badInput("give --upload or --bundle, and not both");
        } else if (body.path("workdir").stringValueOpt().orElse("").startsWith("/")) {
            throw CommandException.badInput(
                    "with --upload, the workdir must be a relative path inside the uploaded folder, such as src");
        }
    }

    public static void defaultWorkdir(ObjectNode body, boolean stackIsLocal) {
        if (stackIsLocal && !body.hasNonNull("image") && !body.hasNonNull("bundle") && !body.hasNonNull("workdir")) {
            body.put("workdir", absolute(""));
        }
    }

    private static void addMount(ArrayNode list, String text, boolean stackIsLocal) {
        Matcher parts = MOUNT.matcher(text);
        if (!parts.matches()) {
            throw CommandException.badInput(
                    "--mount must be such as /nfs/data or /nfs/data:/data:ro, and is \"" + Text.printable(text) + "\"");
        }
        String source =
                stackIsLocal ? Path.of(absolute(parts.group(1))).normalize().toString() : parts.group(1);
        list.addObject()
                .put("source", source)
                .put("target", parts.group(2) == null ? source : parts.group(2))
                .put("readOnly", "ro".equals(parts.group(3)));
    }

    private static String absolute(String path) {
        return Path.of(path).toAbsolutePath().toString();
    }
}
