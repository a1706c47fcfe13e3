package dev.weft.executor.container;

import dev.weft.executor.TestJob;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("slow")
class ContainerContractTest extends DriverContract {
    @RegisterExtension
    static final TestEngine PODMAN = new TestEngine();

    @Override
    ContainerSettings settings() {
        return PODMAN.settings();
    }

    @Override
    TestLaunch work(TestJob job) {
        return TestLaunch.container(job);
    }
}
