package dev.weft.admission.services;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.bus.ServiceDefined;
import dev.weft.contracts.bus.ServiceEndpoints;
import dev.weft.contracts.bus.SetVersion;
import dev.weft.contracts.json.Json;
import dev.weft.contracts.services.ServiceRequest;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class StoredServiceTest {
    private StoredService service = StoredService.of(defined(1, "v1", 1), Instant.EPOCH);

    private static ServiceDefined defined(long revision, String command, int replicas) {
        JsonNode body =
                Json.MAPPER.valueToTree(Map.of("command", List.of(command), "minReplicas", replicas, "strict", true));
        return new ServiceDefined(
                "p",
                "chat",
                revision,
                "u",
                null,
                ServiceRequest.read(body, "default").spec());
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
        assertThat(service.previous().launch().command()).containsExactly("v2");
    }
}
