package dev.weft.client.command;

import dev.weft.client.api.Api;
import dev.weft.client.api.ApiFailure;
import dev.weft.client.console.CommandException;
import dev.weft.client.console.Text;
import dev.weft.client.local.LocalStacks;
import dev.weft.client.local.StackDataFolder;
import dev.weft.contracts.access.PublicKeyPin;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The stack that a command talks to. */
public sealed interface Endpoint {
    /** A local stack is looked up anew each time, since after a restart it may have another port. */
    Api api();

    /**
     * Chooses the local stack in {@code data} if that is given, else the one at {@code WEFT_URL}, else the default one.
     */
    static Endpoint find(@Nullable Path data, Map<String, String> environment) {
        String url = environment.getOrDefault("WEFT_URL", "").strip();
        if (data != null || url.isEmpty()) {
            return new Local(LocalStacks.find(data));
        }
        URI address = address(url);
        String token = token(environment.getOrDefault("WEFT_TOKEN", "").strip());
        if (PublicKeyPin.wouldBeExposed(token, address)) {
            throw CommandException.badInput(
                    "WEFT_URL must begin with https://, or the token would cross the network in clear");
        }
        return new Remote(new Api(address, token));
    }

    record Local(StackDataFolder folder) implements Endpoint {
        @Override
        public Api api() {
            StackDataFolder.Running stack = folder.running()
                    .orElseThrow(() -> new ApiFailure(ApiFailure.Kind.UNREACHABLE, "no stack is running on " + folder));
            return new Api(stack.url(), folder.token());
        }
    }

    record Remote(Api api) implements Endpoint {}

    private static URI address(String text) {
        var unusable = CommandException.badInput(
                "WEFT_URL must look like http://HOST:PORT, and is \"" + Text.printable(text) + "\"");
        try {
            URI url = new URI(text);
            boolean isWeb = "http".equalsIgnoreCase(url.getScheme()) || "https".equalsIgnoreCase(url.getScheme());
            boolean hasServer = url.getRawAuthority() != null && url.getPort() <= 0xFFFF;
            if (!isWeb || !hasServer || url.getRawQuery() != null || url.getRawFragment() != null) {
                throw unusable;
            }
            return url;
        } catch (URISyntaxException malformed) {
            throw unusable;
        }
    }

    private static String token(String text) {
        if (!text.matches("\\p{Graph}+")) {
            throw CommandException.badInput("WEFT_URL is set, so WEFT_TOKEN must hold a token, such as the one in"
                    + " admin.token in the stack's data folder");
        }
        return text;
    }
}
