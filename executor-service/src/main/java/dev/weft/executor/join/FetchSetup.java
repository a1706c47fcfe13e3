package dev.weft.executor.join;

import dev.weft.contracts.access.Role;
import dev.weft.executor.disk.ExecutorFolders;
import dev.weft.executor.work.BundleSource;
import dev.weft.executor.work.SecretSource;
import dev.weft.platform.access.InnerTokens;
import dev.weft.platform.web.Caller;
import java.net.URI;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Chooses where the executor gets secrets and bundles from: the gateway, admission, or nowhere. */
@Configuration(proxyBeanMethods = false)
class FetchSetup {

    private final Optional<Function<String, HostApi>> sourceOfHost;

    FetchSetup(
            Optional<JoinSettings> joined,
            InnerTokens tokens,
            @Value("${weft.executor.admission-url:}") String admission) {
        if (joined.isPresent()) {
            HostApi gateway = joined.get().gateway();
            sourceOfHost = Optional.of(host -> gateway);
        } else {
            sourceOfHost =
                    admission.isBlank() ? Optional.empty() : Optional.of(fromAdmission(URI.create(admission), tokens));
        }
    }

    @Bean
    SecretSource secrets() {
        return sourceOfHost.<SecretSource>map(FetchedSecrets::new).orElse(SecretSource.NONE);
    }

    @Bean
    BundleSource bundles(ExecutorFolders data) {
        return sourceOfHost
                .<BundleSource>map(source -> new FetchedBundles(data, source))
                .orElse(BundleSource.NONE);
    }

    /** An executor that reaches admission directly names the calling host itself, as the gateway does for a joined host. */
    private static Function<String, HostApi> fromAdmission(URI url, InnerTokens tokens) {
        Map<String, HostApi> byHost = new ConcurrentHashMap<>();
        return host -> byHost.computeIfAbsent(
                host,
                name -> GatewayClient.connectInner(
                        url, tokens.services(), new Caller(name, Role.HOST, null).headers()));
    }
}
