package dev.weft.admission.services;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.bus.ServiceDefined;
import dev.weft.contracts.bus.ServiceEndpoints;
import dev.weft.contracts.bus.SetVersion;
import dev.weft.contracts.jobs.GpuIds;
import dev.weft.contracts.services.ServiceSpec;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class DefinitionTest {
    private Definition service = Definition.of(defined(1, "v1", 1), Instant.EPOCH);

    private static ServiceDefined defined(long revision, String command, int replicas) {
        return new ServiceDefined(
                "p",
                "chat",
                revision,
                "u",
                null,
                new ServiceSpec(
                        "default",
                        null,
                        null,
                        List.of(command),
                        null,
                        Map.of(),
                        Map.of(),
                        List.of(),
                        GpuIds.UUID,
                        1,
                        replicas,
                        replicas,
                        null,
                        8.0,
                        null,
                        null,
                        Duration.ofMinutes(1),
                        Duration.ofMinutes(1),
                        ZoneId.of("UTC"),
                        true,
                        0.1));
    }

    private void put(String command, int replicas) {
        service = service.changedTo(defined(service.current().revision() + 1, command, replicas), Instant.EPOCH);
    }

    private void ready(String replica) {
        service = service.after(new ServiceEndpoints(
                "p",
                "chat",
                SetVersion.NONE,
                true,
                List.of(new ServiceEndpoints.Endpoint(replica, "h", 1)),
                List.of()));
    }

    @Test
    void aRollbackPassesOverSpecsThatNeverServedAndKeepsTheLastSize() {
        ready("chat.1-1");
        put("v1", 4);
        assertThat(service.previous()).isNull();

        put("broken", 1);
        ready("chat.2-2");
        put("also-broken", 1);
        assertThat(service.previous()).isEqualTo(defined(0, "v1", 4).spec());

        put("v1", 4);
        assertThat(service.previous())
                .as("a second rollback would bring back a failure")
                .isNull();
    }

    @Test
    void aRollbackFromASpecThatServedCanItselfBeUndone() {
        ready("chat.1-1");
        put("v2", 1);
        ready("chat.2-2");
        put("v1", 1);
        assertThat(service.previous().command()).containsExactly("v2");
    }
}
