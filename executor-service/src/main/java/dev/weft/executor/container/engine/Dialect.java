package dev.weft.executor.container.engine;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weft.contracts.jobs.RunAs;
import dev.weft.contracts.json.Json;
import java.math.BigInteger;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import tools.jackson.databind.node.ObjectNode;

/** The kind of engine, which decides how a container is created. Docker and Podman share every other request. */
public enum Dialect {
    DOCKER,

    /** Uses Podman's own API, because Podman 4's Docker API drops device requests and accepts no CDI names. */
    PODMAN;

    /** Without these a container can neither create another GPU's device file nor capture the host's traffic. */
    private static final List<String> DROPPED_CAPABILITIES = List.of("MKNOD", "NET_RAW");

    /** Limits the engine's copy of a log, which holds the output while no executor is running to copy it. */
    private static final long ENGINE_LOG_BYTES = 1L << 30;

    private static final int DOCKER_LOG_FILES = 4;

    String createPath(ContainerPlan plan) {
        return this == DOCKER ? "/containers/create?name=" + plan.name() : Engine.LIBPOD + "/containers/create";
    }

    public ObjectNode createBody(ContainerPlan plan) {
        return this == DOCKER ? docker(plan) : podman(plan);
    }

    private static ObjectNode docker(ContainerPlan plan) {
        ObjectNode body = Json.MAPPER.createObjectNode().put("Image", plan.imageId());
        set(body, "Labels", plan.labels());
        set(
                body,
                "Env",
                plan.env().entrySet().stream()
                        .map(variable -> variable.getKey() + "=" + variable.getValue())
                        .toList());
        if (!plan.command().isEmpty()) {
            set(body, "Entrypoint", plan.command().subList(0, 1));
            set(body, "Cmd", plan.command().subList(1, plan.command().size()));
        }
        if (plan.workdir() != null) {
            body.put("WorkingDir", plan.workdir());
        }
        ObjectNode host = body.putObject("HostConfig").put("Init", true);
        if (plan.runAs() != null) {
            body.put("User", user(plan.runAs()));
            set(host, "GroupAdd", otherGroups(plan.runAs()));
        }
        set(host, "SecurityOpt", List.of("no-new-privileges"));
        set(host, "CapDrop", DROPPED_CAPABILITIES);
        host.putObject("LogConfig")
                .put("Type", "json-file")
                .putObject("Config")
                .put("max-size", Long.toString(ENGINE_LOG_BYTES / DOCKER_LOG_FILES))
                .put("max-file", Integer.toString(DOCKER_LOG_FILES));
        if (plan.hostNetwork()) {
            host.put("NetworkMode", "host");
        }
        if (plan.published() != null) {
            String port = Integer.toString(plan.published().number());
            body.putObject("ExposedPorts").putObject(port + "/tcp");
            host.putObject("PortBindings")
                    .putArray(port + "/tcp")
                    .addObject()
                    .put("HostIp", plan.published().hostAddress())
                    .put("HostPort", port);
        }
        plan.mounts()
                .forEach(mount -> dockerMount(host.withArrayProperty("Mounts").addObject(), mount));
        if (!plan.gpus().isEmpty()) {
            ObjectNode request = host.putArray("DeviceRequests").addObject().put("Driver", "nvidia");
            set(request, "DeviceIDs", plan.gpus());
            set(request, "Capabilities", List.of(List.of("gpu")));
        }
        plan.devices()
                .forEach(device -> host.withArrayProperty("Devices")
                        .addObject()
                        .put("PathOnHost", device)
                        .put("PathInContainer", device)
                        .put("CgroupPermissions", "rw"));
        dockerLimits(host, plan.limits());
        return body;
    }

    /**
     * Docker follows symbolic links in a bind's source when the container starts, but opens a volume's subpath without
     * leaving the volume. A source that a user could replace is therefore mounted as a subpath of the folder that holds
     * it.
     */
    private static void dockerMount(ObjectNode entry, ContainerPlan.Bind mount) {
        entry.put("Target", mount.target()).put("ReadOnly", mount.readOnly());
        String folder = mount.beneath();
        if (folder == null) {
            entry.put("Type", "bind").put("Source", mount.source());
            return;
        }
        ObjectNode driver = entry.put("Type", "volume")
                .put("Source", "weft-" + UUID.nameUUIDFromBytes(folder.getBytes(UTF_8)))
                .putObject("VolumeOptions")
                .put("NoCopy", true)
                .put(
                        "Subpath",
                        Path.of(folder).relativize(Path.of(mount.source())).toString())
                .putObject("DriverConfig")
                .put("Name", "local");
        // With rslave, unmounting the volume does not unmount anything on the host.
        set(driver, "Options", Map.of("type", "none", "o", "rbind,rslave", "device", folder));
    }

    private static void dockerLimits(ObjectNode host, ContainerPlan.Limits limits) {
        host.put("IpcMode", "private").put("ShmSize", limits.sharedMemoryBytes());
        if (limits.cpus() != null) {
            host.put("CpusetCpus", limits.cpus());
        }
        if (limits.memoryBytes() != null) {
            host.put("Memory", limits.memoryBytes()).put("MemorySwap", limits.memoryBytes());
        }
        if (limits.memlockBytes() != null) {
            host.putArray("Ulimits")
                    .addObject()
                    .put("Name", "memlock")
                    .put("Soft", limits.memlockBytes())
                    .put("Hard", limits.memlockBytes());
        }
    }

    private static ObjectNode podman(ContainerPlan plan) {
        ObjectNode body =
                Json.MAPPER.createObjectNode().put("name", plan.name()).put("image", plan.imageId());
        set(body, "labels", plan.labels());
        set(body, "env", plan.env());
        if (!plan.command().isEmpty()) {
            set(body, "entrypoint", plan.command().subList(0, 1));
            set(body, "command", plan.command().subList(1, plan.command().size()));
        }
        if (plan.workdir() != null) {
            body.put("work_dir", plan.workdir()).put("create_working_dir", true);
        }
        if (plan.runAs() != null) {
            body.put("user", user(plan.runAs()));
            set(body, "groups", otherGroups(plan.runAs()));
        }
        body.put("init", true).put("no_new_privileges", true);
        set(body, "cap_drop", DROPPED_CAPABILITIES);
        body.putObject("log_configuration").put("driver", "k8s-file").put("size", ENGINE_LOG_BYTES);
        if (plan.hostNetwork()) {
            body.putObject("netns").put("nsmode", "host");
        }
        if (plan.published() != null) {
            body.putArray("portmappings")
                    .addObject()
                    .put("host_ip", plan.published().hostAddress())
                    .put("host_port", plan.published().number())
                    .put("container_port", plan.published().number());
        }
        plan.mounts().forEach(mount -> {
            ObjectNode entry = body.withArrayProperty("mounts")
                    .addObject()
                    .put("type", "bind")
                    .put("source", mount.source())
                    .put("destination", mount.target());
            set(entry, "options", List.of("rbind", "nodev", mount.readOnly() ? "ro" : "rw"));
        });
        plan.gpus()
                .forEach(uuid -> body.withArrayProperty("devices").addObject().put("path", "nvidia.com/gpu=" + uuid));
        plan.devices()
                .forEach(device -> body.withArrayProperty("devices").addObject().put("path", device));
        podmanLimits(body, plan.limits());
        return body;
    }

    private static void podmanLimits(ObjectNode body, ContainerPlan.Limits limits) {
        body.put("shm_size", limits.sharedMemoryBytes());
        if (limits.cpus() != null) {
            set(body.withObjectProperty("resource_limits"), "cpu", Map.of("cpus", limits.cpus()));
        }
        if (limits.memoryBytes() != null) {
            body.withObjectProperty("resource_limits")
                    .putObject("memory")
                    .put("limit", limits.memoryBytes())
                    .put("swap", limits.memoryBytes());
        }
        if (limits.memlockBytes() != null) {
            // The field is unsigned, and all ones means no limit.
            BigInteger bytes = new BigInteger(Long.toUnsignedString(limits.memlockBytes()));
            body.putArray("r_limits")
                    .addObject()
                    .put("type", "memlock")
                    .put("soft", bytes)
                    .put("hard", bytes);
        }
    }

    /** Always names a group, because the engine would put a user without one in root's group. */
    private static String user(RunAs account) {
        return account.uid() + ":"
                + (account.gids().isEmpty() ? account.uid() : account.gids().get(0));
    }

    private static List<String> otherGroups(RunAs account) {
        return account.gids().stream().skip(1).map(String::valueOf).toList();
    }

    private static void set(ObjectNode object, String field, Object value) {
        object.set(field, Json.MAPPER.valueToTree(value));
    }
}
