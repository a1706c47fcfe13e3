package dev.weft.gateway.access;

import dev.weft.contracts.access.Role;
import dev.weft.contracts.access.TokenView;
import dev.weft.gateway.GatewaySettings;
import dev.weft.platform.access.FileToken;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;
import org.springframework.stereotype.Component;

/** The token in the admin's file, which may be replaced while the gateway runs. */
@Component
class AdminToken {
    static final TokenView VIEW =
            new TokenView("admin", TokenView.ADMIN_USER, Role.ADMIN, null, List.of(), null, Instant.EPOCH, null, null);

    private static final String SETTING = "weft.gateway.admin-token-file";
    private static final Duration READ_EVERY = Duration.ofSeconds(1);

    private final @Nullable String file;
    private FileToken token;
    private long readAtNanos = System.nanoTime();

    AdminToken(GatewaySettings settings) {
        file = settings.adminTokenFile();
        token = FileToken.readFrom(SETTING, file);
    }

    /** The same object until the file holds another token. */
    synchronized FileToken current() {
        if (System.nanoTime() - readAtNanos >= READ_EVERY.toNanos()) {
            readAtNanos = System.nanoTime();
            try {
                FileToken read = FileToken.readFrom(SETTING, file);
                if (!token.isIn(read.authorization())) {
                    token = read;
                }
            } catch (InvalidConfigurationPropertyValueException unusable) {
                // It may be half way through being replaced, and the admin must not be locked out.
            }
        }
        return token;
    }
}
