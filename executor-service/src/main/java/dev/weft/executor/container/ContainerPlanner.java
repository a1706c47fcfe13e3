package dev.weft.executor.container;

import static java.util.Objects.requireNonNull;

import dev.weft.contracts.bus.AssignmentSet.Assignment;
import dev.weft.contracts.bus.HostReport.Blame;
import dev.weft.contracts.jobs.JobSpec;
import dev.weft.contracts.jobs.Mount;
import dev.weft.contracts.jobs.RunAs;
import dev.weft.executor.container.ContainerSettings.HostNetwork;
import dev.weft.executor.container.engine.ContainerPlan;
import dev.weft.executor.container.engine.ContainerPlan.Bind;
import dev.weft.executor.container.engine.Dialect;
import dev.weft.executor.container.engine.Image;
import dev.weft.executor.linux.MountTable;
import dev.weft.executor.work.JobUsers;
import dev.weft.executor.work.JobVariables;
import dev.weft.executor.work.LaunchPlan;
import dev.weft.executor.work.LaunchPlan.Places;
import dev.weft.executor.work.ResourceShare;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Turns a launch into the description of the container that runs it.
 *
 * @param weftPaths paths that no job may mount
 * @param rdmaFolder where the host's RDMA device files are
 * @param pretend whether the host's GPUs are pretend ones, so that there is nothing to attach
 */
record ContainerPlanner(ContainerSettings settings, List<Path> weftPaths, Path rdmaFolder, boolean pretend) {
    static final String OWN_FOLDER = "/weft";

    private static final Places INSIDE = new Places(
            Path.of(OWN_FOLDER, "scratch"),
            Path.of(OWN_FOLDER, "checkpoints"),
            Path.of(OWN_FOLDER, "requests/checkpoint"));

    /**
     * When configured for Docker Swarm, NVIDIA's runtime reads variables with this prefix in place of
     * NVIDIA_VISIBLE_DEVICES.
     */
    private static final String SWARM_PREFIX = "DOCKER_RESOURCE_";

    private static final Pattern OTHER_DEVICES =
            Pattern.compile("NVIDIA_(MIG_CONFIG_DEVICES|MIG_MONITOR_DEVICES|IMEX_CHANNELS|NVSWITCH|MOFED)");

    /** Makes the checks that need no image, so that none is pulled for a launch that will be refused. */
    void check(LaunchPlan launch, Dialect dialect) throws LaunchFailure {
        checkText(launch);
        mounts(launch, dialect);
        hostNetwork(launch.assignment());
        devices();
    }

    ContainerPlan plan(LaunchPlan launch, ContainerLabels labels, Image image, Dialect dialect) throws LaunchFailure {
        Assignment assignment = launch.assignment();
        if (image.volumes().stream().anyMatch(MountPolicy::namesGpus)) {
            throw new LaunchFailure(Blame.JOB_FOR_GOOD, "the image declares a volume that asks for GPUs by name");
        }
        List<String> gpus = pretend ? List.of() : assignment.gpus();
        ResourceShare share = launch.share();
        return new ContainerPlan(
                labels.name(launch.host(), assignment.id()),
                image.id(),
                labels.of(launch.host(), assignment.id()),
                launch.command(),
                workdir(assignment.spec(), image),
                variables(launch, image, dialect == Dialect.DOCKER ? gpus : List.of()),
                JobUsers.inContainer(assignment),
                mounts(launch, dialect),
                gpus,
                devices(),
                hostNetwork(assignment),
                published(launch),
                // Files in /dev/shm count towards the memory limit, so the same size serves for both.
                new ContainerPlan.Limits(
                        share.cpuset(), share.containerBytes(), share.containerBytes(), settings.memlockBytes()));
    }

    /** @param hooked the GPUs that NVIDIA's hook is to attach; empty when CDI attaches them */
    private static Map<String, String> variables(LaunchPlan launch, Image image, List<String> hooked) {
        String numbers = IntStream.range(0, launch.assignment().gpus().size())
                .mapToObj(Integer::toString)
                .collect(Collectors.joining(","));
        String attached = hooked.isEmpty() ? JobVariables.NO_GPUS : String.join(",", hooked);
        Map<String, String> variables = JobVariables.of(launch, INSIDE, numbers, attached, image.variables());
        RunAs user = JobUsers.inContainer(launch.assignment());
        if (user != null) {
            // The image does not know this uid. Without these, Python finds no user name, and caches such as Hugging
            // Face's go under "/".
            String name = Integer.toString(user.uid());
            Map.of("HOME", INSIDE.scratch().toString(), "USER", name, "LOGNAME", name)
                    .forEach((variable, value) -> {
                        if (!image.variables().contains(variable)) {
                            variables.putIfAbsent(variable, value);
                        }
                    });
        }
        // Overwrite the other variables that select devices, since one that the image sets cannot be unset.
        for (String name : Stream.concat(image.variables().stream(), variables.keySet().stream())
                .toList()) {
            if (name.startsWith(SWARM_PREFIX)) {
                variables.put(name, attached);
            } else if (OTHER_DEVICES.matcher(name).matches()) {
                variables.put(name, "");
            }
        }
        return variables;
    }

    /** An engine would read a name that contains "=" as a different variable, possibly one that selects GPUs. */
    private static void checkText(LaunchPlan launch) throws LaunchFailure {
        JobSpec spec = launch.assignment().spec();
        List<String> texts = new ArrayList<>(spec.launch().command());
        for (Map<String, String> variables :
                List.of(spec.launch().env(), launch.secrets().env())) {
            if (variables.keySet().stream().anyMatch(name -> !name.matches("[^=\\s\\x00]+"))) {
                throw new LaunchFailure(Blame.JOB_FOR_GOOD, "a variable's name is empty, or holds \"=\" or a space");
            }
            texts.addAll(variables.values());
        }
        texts.add(String.valueOf(spec.launch().workdir()));
        spec.launch().mounts().forEach(mount -> texts.add(mount.source() + mount.target()));
        if (texts.stream().anyMatch(text -> text.indexOf('\0') >= 0)) {
            throw new LaunchFailure(Blame.JOB_FOR_GOOD, "an argument, a variable or a path holds a NUL character");
        }
    }

    private static @Nullable String workdir(JobSpec spec, Image image) {
        String workdir = spec.launch().workdir();
        return workdir == null || workdir.startsWith("/")
                ? workdir
                : image.workdir().replaceFirst("/$", "") + "/" + workdir;
    }

    private List<Bind> mounts(LaunchPlan launch, Dialect dialect) throws LaunchFailure {
        Places places = launch.places();
        List<Bind> mounts = new ArrayList<>(List.of(
                writable(places.scratch(), INSIDE.scratch()),
                writable(places.checkpoints(), INSIDE.checkpoints()),
                writable(
                        requireNonNull(places.request().getParent()),
                        requireNonNull(INSIDE.request().getParent()))));
        List<Mount> asked = launch.assignment().spec().launch().mounts();
        MountPolicy policy = new MountPolicy(settings.mountRoots(), weftPaths, hostsMounts());
        for (Mount mount : asked) {
            List<Bind> binds = policy.admit(mount);
            for (Bind bind : binds) {
                if (dialect == Dialect.DOCKER) {
                    policy.admitAllBeneath(bind);
                }
                if (bind.equals(binds.get(0)) || asked.stream().noneMatch(other -> covers(other, mount, bind))) {
                    mounts.add(bind);
                }
            }
        }
        return mounts;
    }

    /** Whether another of the job's mounts hides this part of {@code outer}. */
    private static boolean covers(Mount other, Mount outer, Bind part) {
        Path target = Path.of(other.target()).normalize();
        return Path.of(part.target()).startsWith(target)
                && !Path.of(outer.target()).normalize().startsWith(target);
    }

    private static MountTable hostsMounts() throws LaunchFailure {
        try {
            return MountTable.of("self");
        } catch (IOException failure) {
            throw new LaunchFailure(Blame.HOST, "cannot read the host's mounts: " + failure);
        }
    }

    private static Bind writable(Path source, Path target) {
        return new Bind(source.toString(), target.toString(), false, null);
    }

    private boolean hostNetwork(Assignment assignment) throws LaunchFailure {
        boolean multiHost = assignment.hosts().size() > 1;
        if (multiHost && settings.hostNetwork() == HostNetwork.NEVER) {
            throw new LaunchFailure(
                    Blame.JOB,
                    "a job on several hosts needs the host's network, and " + ContainerSettings.PREFIX
                            + ".host-network is never");
        }
        return multiHost || settings.hostNetwork() == HostNetwork.ALWAYS;
    }

    /**
     * On the host's network a replica's port needs no publishing. An engine can bind only to an IP address, so a host
     * name means all addresses.
     */
    private ContainerPlan.@Nullable Port published(LaunchPlan launch) throws LaunchFailure {
        Integer port = launch.port();
        if (port == null || hostNetwork(launch.assignment())) {
            return null;
        }
        String address = launch.assignment().rendezvous().address();
        return new ContainerPlan.Port(port, address.matches("[\\d.]+") ? address : "");
    }

    /** Lists the RDMA devices, without the fabric's management devices that are in the same folder. */
    private List<String> devices() throws LaunchFailure {
        if (!settings.rdma()) {
            return List.of();
        }
        try (Stream<Path> files = Files.list(rdmaFolder)) {
            return files.map(Path::toString)
                    .filter(file -> file.matches(".*/(uverbs\\d+|rdma_cm)"))
                    .sorted()
                    .toList();
        } catch (IOException failure) {
            throw new LaunchFailure(
                    Blame.HOST, ContainerSettings.PREFIX + ".rdma is on, but " + rdmaFolder + " cannot be listed");
        }
    }
}
