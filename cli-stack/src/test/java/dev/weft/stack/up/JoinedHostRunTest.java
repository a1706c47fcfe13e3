package dev.weft.stack.up;

import static dev.weft.stack.up.JoinedHostRun.refuseABrokenDriver;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weft.executor.LocalWork.RealGpus;
import org.junit.jupiter.api.Test;

class JoinedHostRunTest {
    @Test
    void onlyAMachineWithNoSignOfAGpuJoinsWithoutOne() {
        assertThatCode(() -> refuseABrokenDriver(new RealGpus(0, null), false)).doesNotThrowAnyException();
        assertThatThrownBy(() -> refuseABrokenDriver(new RealGpus(0, "version mismatch"), false))
                .hasMessageContainingAll("version mismatch", "--gpus 0");
        assertThatThrownBy(() -> refuseABrokenDriver(new RealGpus(0, null), true))
                .hasMessageContaining("an NVIDIA card, and no nvidia-smi");
    }
}
