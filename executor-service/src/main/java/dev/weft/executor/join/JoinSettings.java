package dev.weft.executor.join;

import dev.weft.platform.access.FileToken;
import java.net.URI;
import org.springframework.boot.context.properties.ConfigurationProperties;

/** The settings under {@code weft.join}, which {@code weft executor} fills in. */
@ConfigurationProperties("weft.join")
public record JoinSettings(URI url, String credentialFile) {
    HostApi gateway() {
        return GatewayClient.connect(
                url,
                FileToken.readFrom("weft.join.credential-file", credentialFile).withPin());
    }
}
