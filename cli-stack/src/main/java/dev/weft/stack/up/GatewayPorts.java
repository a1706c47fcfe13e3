package dev.weft.stack.up;

import static java.util.Objects.requireNonNullElse;

import dev.weft.client.console.CommandException;
import dev.weft.contracts.access.PublicKeyPin;
import dev.weft.contracts.input.BadInputException;
import dev.weft.gateway.tls.ServerCertificate;
import dev.weft.stack.servers.ReservedPort;
import java.io.IOException;
import java.net.BindException;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Where the gateway listens: in plain HTTP on loopback, and in HTTPS wherever else it is asked to. */
record GatewayPorts(
        String plainAddress, ReservedPort plain, @Nullable TlsListener secure) implements AutoCloseable {
    record TlsListener(String address, ReservedPort port, Path certificate, Path key, PublicKeyPin pin) {}

    static GatewayPorts open(UpRequest request) throws IOException {
        TlsOptions tls = request.tls();
        String address = request.address();
        if (!tls.isOn(request.listen())) {
            return new GatewayPorts(address, reserve(address, request.port(), "--port"), null);
        }
        ReservedPort port = reserve(
                address, requireNonNullElse(tls.port, request.port()), tls.port == null ? "--port" : "--tls-port");
        try {
            var selfSigned = new SelfSignedCertificate(request.folder().tls());
            if (tls.certificate == null) {
                selfSigned.ensureValidFor(names(address));
            }
            Path certificate = requireNonNullElse(tls.certificate, selfSigned.certificateFile())
                    .toAbsolutePath();
            Path key = requireNonNullElse(tls.key, selfSigned.keyFile()).toAbsolutePath();
            var secure = new TlsListener(address, port, certificate, key, pin(certificate, key));
            int plain = tls.port == null ? port.number() : request.port();
            return new GatewayPorts(ReservedPort.LOOPBACK, reserve(ReservedPort.LOOPBACK, plain, "--port"), secure);
        } catch (IOException | RuntimeException failure) {
            port.close();
            throw failure;
        }
    }

    /** For commands on this machine. */
    URI localUrl() {
        return LocalNetwork.url("http", plainAddress, plain.number());
    }

    /** For hosts and users elsewhere. */
    URI publicUrl() throws IOException {
        return secure == null
                ? localUrl()
                : LocalNetwork.url(
                        "https",
                        LocalNetwork.advertised(secure.address()),
                        secure.port().number());
    }

    /** Adds the certificate's pin to the token, so that a client on another machine can verify the gateway. */
    String withPin(String token) {
        return secure == null ? token : secure.pin().onto(token);
    }

    /** The gateway's settings, apart from the plain port. */
    Map<String, Object> settings() throws IOException {
        if (secure == null) {
            return Map.of("server.address", plainAddress);
        }
        // One port cannot be bound both on loopback and on the wildcard address, so in that case each address is
        // listed.
        List<String> addresses = secure.port().number() == plain.number()
                ? LocalNetwork.expandWildcard(secure.address())
                : List.of(secure.address());
        return Map.ofEntries(
                Map.entry("server.address", plainAddress),
                Map.entry("weft.tls.addresses", String.join(",", addresses)),
                Map.entry("weft.tls.port", secure.port().number()),
                Map.entry("weft.tls.certificate-file", secure.certificate().toString()),
                Map.entry("weft.tls.key-file", secure.key().toString()));
    }

    @Override
    public void close() throws IOException {
        try (plain) {
            if (secure != null) {
                secure.port().close();
            }
        }
    }

    private static PublicKeyPin pin(Path certificate, Path key) {
        try {
            return ServerCertificate.read(certificate, key).pin();
        } catch (BadInputException unusable) {
            throw CommandException.badInput(String.valueOf(unusable.getMessage()));
        }
    }

    private static List<String> names(String address) throws IOException {
        return Stream.concat(
                        Stream.of(LocalNetwork.machineName(), "localhost", ReservedPort.LOOPBACK),
                        LocalNetwork.expandWildcard(address).stream())
                .toList();
    }

    private static ReservedPort reserve(String address, int port, String option) throws IOException {
        try {
            return ReservedPort.of(address, port);
        } catch (BindException refused) {
            if (String.valueOf(refused.getMessage()).contains("Cannot assign")) {
                throw CommandException.badInput("--listen: " + address + " is not an address of this machine");
            }
            boolean forbidden = String.valueOf(refused.getMessage()).contains("Permission denied");
            throw CommandException.badInput("port %d is %s: choose another with %s"
                    .formatted(port, forbidden ? "reserved for root" : "already in use", option));
        }
    }
}
