package dev.weft.gateway.tls;

import static java.util.Objects.requireNonNullElse;

import dev.weft.contracts.access.PublicKeyPin;
import java.net.InetAddress;
import java.nio.file.Path;
import java.util.Optional;
import org.apache.catalina.connector.Connector;
import org.apache.coyote.http11.Http11NioProtocol;
import org.apache.tomcat.util.net.SSLHostConfig;
import org.apache.tomcat.util.net.SSLHostConfigCertificate;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.tomcat.servlet.TomcatServletWebServerFactory;
import org.springframework.boot.web.server.WebServerFactoryCustomizer;
import org.springframework.stereotype.Component;

/** Adds an HTTPS listener for each address. Spring Boot's own TLS would take the plain port away from local commands. */
@Component
@EnableConfigurationProperties(TlsSettings.class)
public class Https implements WebServerFactoryCustomizer<TomcatServletWebServerFactory> {
    private final TlsSettings settings;
    private final Optional<ServerCertificate> identity;

    Https(TlsSettings settings) {
        this.settings = settings;
        this.identity = Optional.ofNullable(settings.certificateFile())
                .map(file ->
                        ServerCertificate.read(Path.of(file), Path.of(requireNonNullElse(settings.keyFile(), file))));
    }

    public Optional<PublicKeyPin> pin() {
        return identity.map(ServerCertificate::pin);
    }

    /** It has no order, so it runs after Spring Boot has put the {@code server.tomcat} settings into customizers. */
    @Override
    public void customize(TomcatServletWebServerFactory tomcat) {
        if (identity.isEmpty()) {
            return;
        }
        for (InetAddress address : settings.addresses()) {
            Connector connector = connector(address, identity.get());
            tomcat.getConnectorCustomizers().forEach(customizer -> customizer.customize(connector));
            tomcat.addAdditionalConnectors(connector);
        }
    }

    private Connector connector(InetAddress address, ServerCertificate identity) {
        var host = new SSLHostConfig();
        host.setProtocols("TLSv1.2+TLSv1.3");
        var certificate = new SSLHostConfigCertificate(host, SSLHostConfigCertificate.Type.UNDEFINED);
        certificate.setCertificateKeystore(identity.store());
        certificate.setCertificateKeyPassword(ServerCertificate.STORE_PASSWORD);
        host.addCertificate(certificate);

        var protocol = new Http11NioProtocol();
        protocol.setAddress(address);
        protocol.setSSLEnabled(true);
        protocol.addSslHostConfig(host);

        var connector = new Connector(protocol);
        connector.setPort(settings.port());
        connector.setScheme("https");
        connector.setSecure(true);
        connector.setProperty("bindOnInit", "false");
        return connector;
    }
}
