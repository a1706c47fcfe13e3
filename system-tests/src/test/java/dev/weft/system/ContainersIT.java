package dev.weft.system;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.jobs.Attempt;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** From REST to a real container. */
@ExtendWith(SharedStack.class)
@Tag("slow")
class ContainersIT {
    @Test
    void aJobWithAnImageRunsInItWithItsMountAndComesBackWithItsLogAndExitCode(Caller user, Podman podman)
            throws Exception {
        Files.writeString(podman.mountable().resolve("rows"), "from the host\n");
        String id = user.submit(
                "cat /data/rows; echo $CUDA_VISIBLE_DEVICES $WEFT_CHECKPOINT_DIR; exit 3",
                "image",
                Podman.IMAGE,
                "gpus",
                2,
                "mounts",
                List.of(Map.of("source", podman.mountable().toString(), "target", "/data", "readOnly", true)));

        assertThat(user.awaitEnd(id).attempts()).extracting(Attempt::exitCode).containsExactly(3);
        assertThat(user.get("/v1/jobs/" + id + "/logs").body()).isEqualTo("from the host\n0,1 /weft/checkpoints\n");
    }
}
