package dev.weft.gateway.forwarding;

import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.autoconfigure.AutoConfigurationImportFilter;
import org.springframework.boot.autoconfigure.AutoConfigurationMetadata;

/**
 * Turns off the auto-configuration of Spring Cloud Gateway and of the HTTP clients that it brings. Its servlet filter would
 * parse the JSON of {@code curl -d} as a form, and under {@code weft up} it is on the class path of all five services.
 */
public final class NoCloudAutoConfiguration implements AutoConfigurationImportFilter {
    private static final Pattern UNWANTED =
            Pattern.compile("org\\.springframework\\.(cloud|boot\\.restclient|boot\\.http\\.client)\\..*");

    @Override
    public boolean[] match(@Nullable String[] candidates, AutoConfigurationMetadata metadata) {
        boolean[] kept = new boolean[candidates.length];
        for (int i = 0; i < candidates.length; i++) {
            kept[i] = !UNWANTED.matcher(String.valueOf(candidates[i])).matches();
        }
        return kept;
    }
}
