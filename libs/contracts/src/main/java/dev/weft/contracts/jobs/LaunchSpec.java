package dev.weft.contracts.jobs;

import static dev.weft.contracts.schema.TextFormat.ARGUMENT;
import static dev.weft.contracts.schema.TextFormat.BUNDLE_ID;
import static dev.weft.contracts.schema.TextFormat.IMAGE;
import static dev.weft.contracts.schema.TextFormat.PATH;
import static dev.weft.contracts.schema.TextFormat.SECRET_NAME;
import static dev.weft.contracts.schema.TextFormat.VARIABLE_NAME;
import static dev.weft.contracts.schema.TextFormat.VARIABLE_VALUE;
import static java.util.Objects.requireNonNull;

import dev.weft.contracts.schema.ApiField;
import dev.weft.contracts.schema.CrossChecked;
import dev.weft.contracts.schema.Format;
import dev.weft.contracts.schema.JsonField;
import dev.weft.contracts.schema.TextFormat;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a host starts for a job or for a service's replica. */
public record LaunchSpec(
        @ApiField("A container image. Without one, the work is a process on the host.") @Nullable @Format(IMAGE)
        String image,

        @ApiField("The name of a secret that holds the registry's credentials.") @Nullable @Format(SECRET_NAME)
        String imagePullSecret,

        @ApiField(
                value = "The program and its arguments. No shell reads them. Without it an image runs its own.",
                expected = LaunchSpec.COMMAND_FORM)
        List<@Format(ARGUMENT) String> command,

        @ApiField("The id of uploaded code, which is unpacked as the working folder.") @Nullable @Format(BUNDLE_ID)
        String bundle,

        @ApiField("An absolute path, on the host or in the container. With a bundle, a relative path inside that.")
        @Nullable
        @Format(PATH)
        String workdir,

        @ApiField("Not WEFT_*, CUDA_VISIBLE_DEVICES, NVIDIA_VISIBLE_DEVICES or CUDA_DEVICE_ORDER.")
        Map<@Format(VARIABLE_NAME) String, @Format(VARIABLE_VALUE) String> env,

        @ApiField("For each variable, the name of the secret that gives its value.")
        Map<@Format(VARIABLE_NAME) String, @Format(SECRET_NAME) String> secretEnv,

        @ApiField(
                value = "Paths of the host that the container sees.",
                expected = "an array such as [{\"source\": \"/nfs/data\", \"target\": \"/data\"}]")
        List<Mount> mounts,

        @ApiField(value = "How CUDA_VISIBLE_DEVICES names the GPUs.", orElse = "index")
        GpuIds gpuIds)
        implements CrossChecked {
    public static final String COMMAND_FORM = "an array of strings, such as [\"python\", \"train.py\"]";

    public LaunchSpec {
        requireNonNull(env, "env");
        requireNonNull(secretEnv, "secretEnv");
        requireNonNull(gpuIds, "gpuIds");
        command = List.copyOf(command);
        mounts = List.copyOf(mounts);
    }

    @Override
    public LaunchSpec crossCheck(JsonField given) {
        checkProgram(given.child("command"));
        checkWorkdir(given.child("workdir"));
        checkMountTargets(given.child("mounts"));
        for (String name : secretEnv.keySet()) {
            if (env.containsKey(name)) {
                throw given.child("secretEnv").child(name).invalid("is also in env");
            }
        }
        if (image == null) {
            checkProcess(given);
        }
        return this;
    }

    /** Any argument may be empty or span lines, but the program's name may not. */
    public static void checkProgram(JsonField command) {
        if (command.item(0).isPresent()) {
            var unused = TextFormat.PROGRAM.read(command.item(0));
        }
    }

    private void checkWorkdir(JsonField given) {
        if (workdir == null) {
            return;
        }
        if (bundle == null) {
            var unused = TextFormat.ABSOLUTE_PATH.read(given);
        } else if (workdir.startsWith("/") || ("/" + workdir + "/").contains("/../")) {
            throw given.mustBe("a folder inside the bundle, such as \"src\"");
        }
    }

    private void checkMountTargets(JsonField given) {
        Set<String> targets = new HashSet<>();
        for (int index = 0; index < mounts.size(); index++) {
            String target = mounts.get(index).target();
            if (target.equals("/")) {
                throw given.item(index).child("target").invalid("cannot be the container's root");
            } else if (!targets.add(target)) {
                throw given.item(index).child("target").invalid("is the target of an earlier mount");
            }
        }
    }

    private void checkProcess(JsonField given) {
        if (command.isEmpty()) {
            JsonField field = given.child("command");
            throw field.invalid(field.isPresent() ? "must name a program" : "is required, unless there is an image");
        } else if (imagePullSecret != null) {
            throw given.child("imagePullSecret").invalid("needs an image");
        } else if (!mounts.isEmpty()) {
            throw given.child("mounts").invalid("needs an image: a process sees its host's files where they are");
        }
    }

    public List<String> secretNames() {
        return Stream.concat(secretEnv.values().stream(), Stream.ofNullable(imagePullSecret))
                .distinct()
                .toList();
    }

    /** The base name of the program, or else of the image, if that will do as a job's name. */
    String defaultJobName() {
        String path = command.isEmpty() ? String.valueOf(image) : command.get(0);
        String base = path.substring(path.lastIndexOf('/') + 1);
        String name = command.isEmpty() ? base.replaceFirst("[:@].*", "") : base;
        return name.isBlank() || name.length() > TextFormat.NAME.maxChars() ? "job" : name;
    }

    public LaunchSpec withVariables(Map<String, String> more) {
        Map<String, String> all = new TreeMap<>(env);
        all.putAll(more);
        return new LaunchSpec(image, imagePullSecret, command, bundle, workdir, all, secretEnv, mounts, gpuIds);
    }

    public LaunchSpec withoutSecrets() {
        return new LaunchSpec(image, null, command, bundle, workdir, env, Map.of(), mounts, gpuIds);
    }
}
