package dev.weft.executor.container;

import static dev.weft.executor.TestExecutor.eventually;
import static dev.weft.executor.container.TestLaunch.container;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weft.contracts.bus.HostReport.Blame;
import dev.weft.contracts.bus.HostReport.End;
import dev.weft.contracts.jobs.Mount;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.contracts.jobs.RunAs;
import dev.weft.executor.TestJob;
import dev.weft.executor.container.engine.ContainerPlan;
import dev.weft.executor.container.engine.Dialect;
import dev.weft.executor.container.engine.Engine;
import dev.weft.executor.container.engine.ImageName;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** What a real container is given. */
@Tag("slow")
class ContainerLaunchTest {
    @RegisterExtension
    static final TestEngine PODMAN = new TestEngine();

    @TempDir
    Path folder;

    private DriverFixture rig;

    @BeforeEach
    void open() throws IOException {
        rig = new DriverFixture(
                folder.resolve("data"), PODMAN.settings(folder.resolve("nfs").toString()), true);
    }

    @AfterEach
    void everyContainerIsRemoved() throws Exception {
        rig.close();
        eventually(() -> PODMAN.containersOf(rig.data()).isEmpty());
    }

    @Test
    void aCommandReplacesTheEntrypointAndNoneRunsTheImagesOwn() throws IOException {
        assertThat(output(container(TestJob.command("own")))).isEqualTo("entrypoint cmd\n");
        assertThat(output(container(TestJob.command("given", "pwd").workdir("/made/up"))))
                .isEqualTo("/made/up\n");
    }

    @Test
    void aJobRunsAsItsUserUnderAnInitAndPasses400MegabytesThroughSharedMemory() throws IOException {
        TestLaunch job = container(TestJob.shell("loader", """
                        set -e
                        id; echo parent $PPID; grep NoNewPrivs /proc/self/status
                        touch /weft/scratch/a $WEFT_CHECKPOINT_DIR/a $WEFT_CHECKPOINT_REQUEST
                        fallocate -l 400000000 /dev/shm/batch; stat -c %s /dev/shm/batch
                        """)).assigned("runAs", new RunAs(1234, List.of(55, 66)));

        assertThat(output(job).lines())
                .containsExactly("uid=1234 gid=55 groups=55,66", "parent 1", "NoNewPrivs:\t1", "400000000");
    }

    @Test
    void mountsAreReadOnlyWhereAsked() throws IOException {
        Path data = Files.createDirectories(folder.resolve("nfs/a,b:c d"));
        Files.setPosixFilePermissions(data, PosixFilePermissions.fromString("rwxrwxrwx"));
        Files.writeString(data.resolve("in"), "rows\n");
        TestLaunch job = container(
                        TestJob.shell("reader", "cat /in/in; touch /in/x 2>/dev/null || echo refused; touch /out/y"))
                .spec("mounts", List.of(new Mount(data.toString(), "/in", true), new Mount(data + "/", "/out", false)));

        assertThat(output(job)).isEqualTo("rows\nrefused\n");
        assertThat(data.toFile().list()).containsExactlyInAnyOrder("in", "y");
    }

    @Test
    void podmanAttachesTheAssignedGpusByCdiAndTheirNumberIsChecked() throws Exception {
        // The device files are /dev/null under other names. The third entry wrongly brings two of them.
        String node = "{\"path\": \"/dev/nvidia%d\", \"type\": \"c\", \"major\": 1, \"minor\": 3}";
        String device = "{\"name\": \"%s\", \"containerEdits\": {\"deviceNodes\": [%s]}}";
        Files.writeString(
                PODMAN.folder().resolve("run/cdi/nvidia.json"),
                "{\"cdiVersion\": \"0.3.0\", \"kind\": \"nvidia.com/gpu\", \"devices\": [%s, %s, %s]}"
                        .formatted(
                                device.formatted(TestJob.GPUS.get(4), node.formatted(4)),
                                device.formatted(TestJob.GPUS.get(5), node.formatted(5)),
                                device.formatted(TestJob.GPUS.get(6), node.formatted(6) + "," + node.formatted(7))));
        PODMAN.stop();
        PODMAN.start();
        rig.close();
        rig = new DriverFixture(folder.resolve("data"), PODMAN.settings(), false);

        TestLaunch greedy = rig.start(container(
                TestJob.shell("greedy", """
                        mknod /dev/nvidia0 c 1 3 2>/dev/null
                        echo /dev/nvidia* $CUDA_VISIBLE_DEVICES $NVIDIA_VISIBLE_DEVICES $DOCKER_RESOURCE_GPU
                        """ + DriverFixture.HOLD).on(4, 5).env("NVIDIA_VISIBLE_DEVICES", "all")));
        rig.awaitOutput(greedy, "\n");
        rig.release(greedy);
        assertThat(rig.endOf(greedy).outcome()).isEqualTo(Outcome.SUCCEEDED);
        assertThat(rig.log(greedy)).isEqualTo("/dev/nvidia4 /dev/nvidia5 0,1 void void\n");

        assertFailed(
                rig.run(container(TestJob.shell("wide", DriverFixture.HOLD).on(6))),
                Blame.HOST,
                "2 GPUs in place of 1");
        assertFailed(
                rig.run(container(TestJob.shell("unknown", DriverFixture.HOLD).on(0))), Blame.HOST, "unresolvable CDI");
    }

    @Test
    void dockersRequestRunsOnAnEngineThatSpeaksItsApiAndADroppedGpuRequestIsNoticed() throws Exception {
        Engine engine = PODMAN.engine();
        TestLaunch job = container(TestJob.command("docker", "sh", "-c", "id -u; echo $NVIDIA_VISIBLE_DEVICES; exit 4"))
                .assigned("runAs", new RunAs(7, List.of()));
        ContainerPlan plan = new ContainerPlanner(PODMAN.settings(), List.of(), folder, false)
                .plan(
                        job.launch(rig.data()),
                        new ContainerLabels(rig.data()),
                        engine.image(ImageName.parse(TestEngine.IMAGE)).orElseThrow(),
                        Dialect.DOCKER);
        rig.closeDrivers();
        String id = engine.create(Dialect.DOCKER, plan);
        engine.start(id);
        eventually(() -> engine.inspect(id).orElseThrow().exitCode() == 4);
        LogCopy.run(engine, id, rig.data().log(DriverFixture.HOST, job.id()), false);

        assertThat(rig.log(job)).isEqualTo("7\n" + TestJob.GPUS.get(0) + "\n");
        assertThatThrownBy(() ->
                        AttachedGpuCheck.checkRequestKept(engine.inspect(id).orElseThrow(), plan.gpus()))
                .hasMessageContaining("dropped");
        engine.remove(id);
    }

    @Test
    void aPrivateImageIsPulledWithItsSecretWhileTheDriverAnswersAndShowsProgress() throws Exception {
        try (FakeRegistry registry = registry()) {
            TestLaunch wrong = pulling("wrong", registry.image()).pullSecret("ada:guess");
            assertFailed(rig.run(wrong), Blame.JOB, "cannot pull " + registry.image());
            assertThat(rig.endOf(wrong).detail()).doesNotContain("guess");
            TestLaunch typo = pulling("typo", registry.image() + "0").pullSecret(FakeRegistry.LOGIN + "\n");
            assertFailed(rig.run(typo), Blame.JOB, "manifest unknown");

            registry.slow(true);
            TestLaunch job = rig.start(pulling("private", registry.image())
                    .pullSecret("{\"auths\": {\"https://%s/v2/\": {\"auth\": \"%s\"}}}"
                            .formatted(registry.address(), FakeRegistry.ENCODED)));
            eventually(() -> rig.progress(job).matches("pulling \\S+: \\d of \\d MB"));
            registry.slow(false);

            assertThat(rig.endOf(job).outcome()).isEqualTo(Outcome.SUCCEEDED);
            assertThat(rig.log(job)).isEqualTo("pulled\n");
        }
    }

    @Test
    void aJobThatIsCancelledDuringItsPullNeverStarts() throws Exception {
        try (FakeRegistry registry = registry()) {
            registry.slow(true);
            TestLaunch job = rig.start(pulling("cancelled", registry.image()).pullSecret(FakeRegistry.LOGIN));
            eventually(() -> rig.progress(job).startsWith("pulling"));
            rig.driver().stop(job.id(), Outcome.CANCELLED);

            assertThat(rig.endOf(job)).extracting(End::outcome, End::exitCode).containsExactly(Outcome.CANCELLED, null);
        }
    }

    private static FakeRegistry registry() throws Exception {
        return new FakeRegistry(Files.readAllBytes(PODMAN.folder().resolve("image.tar")));
    }

    private static TestLaunch pulling(String id, String image) {
        return container(TestJob.command(id)).spec("image", image);
    }

    private String output(TestLaunch work) throws IOException {
        End end = rig.run(work);
        assertThat(end.outcome()).as("%s %s", end, rig.log(work)).isEqualTo(Outcome.SUCCEEDED);
        return rig.log(work);
    }

    private static void assertFailed(End end, Blame blame, String detail) {
        assertThat(end.detail()).contains(detail);
        assertThat(end).extracting(End::outcome, End::blame).containsExactly(Outcome.LAUNCH_FAILED, blame);
    }
}
