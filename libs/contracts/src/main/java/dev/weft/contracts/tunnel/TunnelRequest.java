package dev.weft.contracts.tunnel;

import dev.weft.contracts.schema.ApiField;
import dev.weft.contracts.schema.ApiObject;
import dev.weft.contracts.schema.Bounds;
import dev.weft.contracts.schema.Format;
import dev.weft.contracts.schema.TextFormat;
import org.jspecify.annotations.Nullable;

/** The body of {@code POST /v1/jobs/{id}/tunnels}. */
@ApiObject(example = "{\"port\": 8888}")
public record TunnelRequest(
        @ApiField(value = "One of the job's ports.", required = true) @Bounds(min = 1, max = TunnelRequest.MAX_PORT)
        int port,

        @ApiField("One of the job's hosts. If absent, its first.") @Nullable @Format(TextFormat.LINE)
        String host) {

    public static final int MAX_PORT = 65_535;
}
