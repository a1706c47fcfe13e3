package dev.weft.executor.container;

import static dev.weft.executor.container.TestLaunch.container;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weft.contracts.jobs.Mount;
import dev.weft.contracts.jobs.RunAs;
import dev.weft.contracts.json.Json;
import dev.weft.executor.TestJob;
import dev.weft.executor.container.ContainerSettings.HostNetwork;
import dev.weft.executor.container.engine.ContainerPlan;
import dev.weft.executor.container.engine.Dialect;
import dev.weft.executor.container.engine.Image;
import dev.weft.executor.disk.ExecutorFolders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.MapConfigurationPropertySource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The requests that engines are sent, and the launches that never get that far. */
class ContainerPlannerTest {
    private static final Image IMAGE = new Image(
            "sha256:1",
            "/app",
            List.of("NVIDIA_VISIBLE_DEVICES", "DOCKER_RESOURCE_GPU", "NVIDIA_IMEX_CHANNELS"),
            List.of());

    @TempDir
    Path folder;

    private ExecutorFolders data;
    private ContainerPlanner planner;

    @BeforeEach
    void host() throws IOException {
        folder = folder.toRealPath();
        data = new ExecutorFolders(folder.resolve("nfs/weft/data"));
        for (String name :
                List.of("nfs/sets", "nfs/team/frozen", "nfs-private", "nfs/engine", "rdma/uverbs0", "rdma/umad0")) {
            Files.createDirectories(folder.resolve(name));
        }
        Files.createSymbolicLink(folder.resolve("nfs/out"), folder.resolve("nfs-private"));
        Files.createSymbolicLink(folder.resolve("nfs/alias"), folder.resolve("nfs/sets"));
        List<String> roots = List.of(folder + "/nfs", folder + "/nfs/team/frozen:ro", "/dev");
        planner = new ContainerPlanner(
                new ContainerSettings("off", roots, HostNetwork.MULTI_HOST, true, null),
                List.of(data.root(), folder.resolve("nfs/engine/socket")),
                folder.resolve("rdma"),
                false);
    }

    @Test
    void aReplicasPortIsPublishedOnItsHostsAddress() throws Exception {
        TestLaunch replica = container(TestJob.command("chat.1-1", "serve", "--port=$WEFT_PORT"))
                .assigned("serving", Map.of("service", "chat"));

        ObjectNode docker = Dialect.DOCKER.createBody(plan(replica, Dialect.DOCKER));
        assertIs(docker.get("Cmd"), "[\"--port=29500\"]");
        assertIs(docker.get("ExposedPorts"), "{\"29500/tcp\": {}}");
        assertIs(
                docker.at("/HostConfig/PortBindings"),
                "{\"29500/tcp\": [{\"HostIp\": \"127.0.0.1\", \"HostPort\": \"29500\"}]}");
        assertIs(
                Dialect.PODMAN.createBody(plan(replica, Dialect.PODMAN)).get("portmappings"),
                "[{\"host_ip\": \"127.0.0.1\", \"host_port\": 29500, \"container_port\": 29500}]");
    }

    @Test
    void dockerGetsADeviceRequest() throws Exception {
        ObjectNode request = Dialect.DOCKER.createBody(plan(fineTune(), Dialect.DOCKER));

        assertThat(request.remove("Env").valueStream().map(JsonNode::asString))
                .contains("NVIDIA_VISIBLE_DEVICES=GPU-a,GPU-b", "DOCKER_RESOURCE_GPU=GPU-a,GPU-b", "HF_TOKEN=hush")
                .contains("CUDA_VISIBLE_DEVICES=0,1", "NVIDIA_IMEX_CHANNELS=", "WEFT_CHECKPOINT_DIR=/weft/checkpoints")
                .contains("HOME=/weft/scratch", "USER=1000")
                .noneMatch(variable -> variable.endsWith("=all"));
        assertIs(request, """
                {"Image": "sha256:1", "Labels": LABELS, "Entrypoint": ["torchrun"], "Cmd": ["train.py"],
                 "WorkingDir": "/app/src", "User": "1000:20",
                 "HostConfig": {
                   "Init": true, "GroupAdd": ["30"], "SecurityOpt": ["no-new-privileges"], "CapDrop": ["MKNOD", "NET_RAW"],
                   "LogConfig": {"Type": "json-file", "Config": {"max-size": "268435456", "max-file": "4"}},
                   "NetworkMode": "host",
                   "Mounts": [
                     {"Type": "bind", "Source": "SCRATCH", "Target": "/weft/scratch", "ReadOnly": false},
                     {"Type": "bind", "Source": "SAVES", "Target": "/weft/checkpoints", "ReadOnly": false},
                     {"Type": "bind", "Source": "ASKS", "Target": "/weft/requests", "ReadOnly": false},
                     {"Type": "bind", "Source": "HERE/nfs/sets", "Target": "/data", "ReadOnly": true}],
                   "DeviceRequests": [{"Driver": "nvidia", "DeviceIDs": ["GPU-a", "GPU-b"], "Capabilities": [["gpu"]]}],
                   "Devices": [
                     {"PathOnHost": "HERE/rdma/uverbs0", "PathInContainer": "HERE/rdma/uverbs0", "CgroupPermissions": "rw"}],
                   "IpcMode": "private", "ShmSize": 1073741824, "CpusetCpus": "0",
                   "Memory": 1073741824, "MemorySwap": 1073741824,
                   "Ulimits": [{"Name": "memlock", "Soft": -1, "Hard": -1}]}}
                """);
    }

    @Test
    void podmanGetsCdiNames() throws Exception {
        ObjectNode request = Dialect.PODMAN.createBody(plan(fineTune(), Dialect.PODMAN));

        assertThat(request.remove("env").toString())
                .contains("\"NVIDIA_VISIBLE_DEVICES\":\"void\"", "\"CUDA_VISIBLE_DEVICES\":\"0,1\"", "hush")
                .doesNotContain("\"all\"");
        assertIs(request, """
                {"name": "weft-sft.1-host-1-OWNER", "image": "sha256:1", "labels": LABELS,
                 "entrypoint": ["torchrun"], "command": ["train.py"], "work_dir": "/app/src", "create_working_dir": true,
                 "user": "1000:20", "groups": ["30"], "init": true, "no_new_privileges": true,
                 "cap_drop": ["MKNOD", "NET_RAW"], "log_configuration": {"driver": "k8s-file", "size": 1073741824},
                 "netns": {"nsmode": "host"},
                 "mounts": [
                   {"type": "bind", "source": "SCRATCH", "destination": "/weft/scratch", "options": ["rbind", "nodev", "rw"]},
                   {"type": "bind", "source": "SAVES", "destination": "/weft/checkpoints", "options": ["rbind", "nodev", "rw"]},
                   {"type": "bind", "source": "ASKS", "destination": "/weft/requests", "options": ["rbind", "nodev", "rw"]},
                   {"type": "bind", "source": "HERE/nfs/sets", "destination": "/data", "options": ["rbind", "nodev", "ro"]}],
                 "devices": [{"path": "nvidia.com/gpu=GPU-a"}, {"path": "nvidia.com/gpu=GPU-b"}, {"path": "HERE/rdma/uverbs0"}],
                 "shm_size": 1073741824,
                 "resource_limits": {"cpu": {"cpus": "0"}, "memory": {"limit": 1073741824, "swap": 1073741824}},
                 "r_limits": [{"type": "memlock", "soft": 18446744073709551615, "hard": 18446744073709551615}]}
                """);
    }

    @Test
    void pretendGpusAttachNothingAndAJobOnOneHostHasItsOwnNetwork() throws Exception {
        planner = new ContainerPlanner(bind(Map.of()), List.of(), folder, true);
        ContainerPlan plan = plan(container(TestJob.command("small")), Dialect.DOCKER);

        assertThat(plan.env()).containsEntry("NVIDIA_VISIBLE_DEVICES", "void");
        assertThat(Dialect.DOCKER.createBody(plan).path("HostConfig").propertyNames())
                .doesNotContain("DeviceRequests", "Devices", "NetworkMode", "Ulimits");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            /nfs-private             | /data                               | not under a path
            /nfs/out                 | /data                               | not under a path
            /nfs/out/missing         | /data                               | not under a path
            /nfs/sets/../../rdma     | /data                               | not under a path
            /nfs/missing             | /data                               | no such file
            /nfs/missing/../../rdma  | /data                               | no such file
            /nfs/weft                | /data                               | would expose
            /nfs/engine              | /data                               | would expose
            /nfs/team/frozen         | /data                               | only with readOnly
            /nfs/team                | /data                               | only with readOnly
            /nfs/sets                | data                                | must be absolute
            /nfs/sets                | /                                   | nothing may be mounted
            /nfs/sets                | /x/../dev/nvidia1                   | nothing may be mounted
            /nfs/sets                | /weft/requests                      | nothing may be mounted
            /nfs/sets                | /var/run/nvidia-container-devices/1 | nothing may be mounted
            """)
    void aMountIsRefused(String source, String target, String why) {
        assertRefused(mounting(folder + source, target), why);
    }

    @Test
    void noOtherWayToMoreGpusIsOpen() {
        assertRefused(mounting("/dev/null", "/x"), "would expose");
        assertRefused(container(TestJob.command("j").env("NVIDIA_VISIBLE_DEVICES=all,", "")), "variable's name");
        Image image = new Image("1", "", List.of(), List.of("/var/run/nvidia-container-devices/all"));
        assertThatThrownBy(() -> planner.plan(
                        container(TestJob.command("j")).launch(data), new ContainerLabels(data), image, Dialect.DOCKER))
                .hasMessageContaining("asks for GPUs");
    }

    @Test
    void settingsNameTheEngineAndAreChecked() {
        Map<String, String> environment = Map.of("DOCKER_HOST", "unix:///a.sock");
        assertThat(bind(Map.of()).sockets(environment)).containsExactly(Path.of("/a.sock"));
        assertThat(bind(Map.of()).sockets(Map.of("DOCKER_HOST", "tcp://127.0.0.1:1")))
                .isEmpty();
        assertThat(bind(Map.of("c.engine", "unix:///b.sock")).sockets(environment))
                .containsExactly(Path.of("/b.sock"));
        assertThat(bind(Map.of("c.engine", "off")).sockets(environment)).isEmpty();
        assertThat(bind(Map.of("c.memlock", "64MB")).memlockBytes()).isEqualTo(64 << 20);
        assertThatThrownBy(() -> bind(Map.of("c.mounts", "/nfs,data")))
                .rootCause()
                .hasMessageContaining("absolute");
        assertThatThrownBy(() -> bind(Map.of("c.engine", "docker"))).rootCause().hasMessageContaining("unix://");

        planner = new ContainerPlanner(bind(Map.of("c.host-network", "never")), List.of(), folder, true);
        assertRefused(container(TestJob.command("j").across("host-1", "host-2")), "host-network");
    }

    private static ContainerSettings bind(Map<String, String> values) {
        return new Binder(new MapConfigurationPropertySource(values)).bindOrCreate("c", ContainerSettings.class);
    }

    private TestLaunch fineTune() {
        return container(TestJob.command("sft", "torchrun", "train.py")
                        .onGpus(List.of("GPU-a", "GPU-b"))
                        .across("host-1", "host-2")
                        .workdir("src")
                        .env("NVIDIA_VISIBLE_DEVICES", "all")
                        .env("DOCKER_RESOURCE_GPUS", "all"))
                .secretEnv("HF_TOKEN", "hush")
                .assigned("runAs", new RunAs(1000, List.of(20, 30)))
                .spec("mounts", List.of(new Mount(folder + "/nfs/alias", "/data", true)));
    }

    private static TestLaunch mounting(String source, String target) {
        return container(TestJob.command("j")).spec("mounts", List.of(new Mount(source, target, false)));
    }

    private ContainerPlan plan(TestLaunch work, Dialect dialect) throws Exception {
        return planner.plan(work.launch(data), new ContainerLabels(data), IMAGE, dialect);
    }

    private void assertRefused(TestLaunch work, String why) {
        assertThatThrownBy(() -> planner.check(work.launch(data), Dialect.DOCKER))
                .isInstanceOf(LaunchFailure.class)
                .hasMessageContaining(why);
    }

    private void assertIs(JsonNode request, String expected) {
        var id = fineTune().id();
        String filled = expected.replace("LABELS", """
                        {"dev.weft.executor": "OWNER", "dev.weft.host": "host-1", "dev.weft.job": "sft", "dev.weft.attempt": "1"}
                        """)
                .replace("OWNER", new ContainerLabels(data).id())
                .replace("SCRATCH", data.scratch(DriverFixture.HOST, id).toString())
                .replace("SAVES", data.checkpoints("sft").toString())
                .replace(
                        "ASKS", data.request(DriverFixture.HOST, id).getParent().toString())
                .replace("HERE", folder.toString());
        assertThat(Json.read(request.toString(), Object.class)).isEqualTo(Json.read(filled, Object.class));
    }
}
