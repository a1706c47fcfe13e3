package dev.weft.executor.container;

import static dev.weft.executor.TestExecutor.eventually;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.weft.contracts.exec.ExecRequest;
import dev.weft.executor.TestJob;
import dev.weft.executor.exec.HostExecSessions;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ProcessContractTest extends DriverContract {
    @Override
    ContainerSettings settings() {
        return ContainerSettings.OFF;
    }

    @Override
    TestLaunch work(TestJob job) {
        return TestLaunch.process(job);
    }

    @Test
    void sessionsAreFewBelongToTheirJobAndEndWhenNobodyReads(@TempDir Path data) throws Exception {
        try (var rig = new DriverFixture(data, settings(), true);
                HostExecSessions patient = rig.sessions(HostExecSessions.CALLER_GONE_AFTER);
                HostExecSessions hasty = rig.sessions(Duration.ZERO)) {
            TestLaunch job = rig.start(work(TestJob.command("busy", "sh", "-c", "echo ready; " + DriverFixture.HOLD)));
            rig.awaitOutput(job, "ready");
            var cat = new ExecRequest(List.of("cat"), null, null);

            List<String> ids = Stream.generate(() ->
                            patient.open(DriverFixture.HOST, job.id(), cat).id())
                    .limit(8)
                    .toList();
            assertThatThrownBy(() -> patient.open(DriverFixture.HOST, job.id(), cat))
                    .hasMessageContaining("at most 8");
            assertThatThrownBy(() -> patient.find("another", ids.get(0))).hasMessageContaining("has ended");

            String unread = hasty.open(DriverFixture.HOST, job.id(), cat).id();
            eventually(() -> catchThrowable(() -> hasty.find("busy", unread)) != null);
        }
    }
}
