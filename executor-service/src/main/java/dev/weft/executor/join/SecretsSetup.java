package dev.weft.executor.join;

import dev.weft.executor.work.SecretSource;
import dev.weft.platform.access.InnerTokens;
import java.net.URI;
import java.util.Optional;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Chooses where the executor gets secrets from: the gateway, admission, or nowhere. */
@Configuration(proxyBeanMethods = false)
class SecretsSetup {
    @Bean
    SecretSource secrets(
            Optional<JoinSettings> joined,
            InnerTokens tokens,
            @Value("${weft.executor.admission-url:}") String admission) {
        if (joined.isPresent()) {
            HostApi gateway = joined.get().gateway();
            return new FetchedSecrets(host -> gateway);
        }
        return admission.isBlank()
                ? SecretSource.NONE
                : FetchedSecrets.fromAdmission(URI.create(admission), tokens.services());
    }
}
