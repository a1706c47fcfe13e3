package dev.weft.stack.up;

import dev.weft.client.console.CommandException;
import dev.weft.client.console.Text;
import dev.weft.client.local.PrivateFiles;
import dev.weft.client.local.StackDataFolder;
import dev.weft.contracts.access.HostProtocol.Application;
import dev.weft.contracts.access.HostProtocol.Member;
import dev.weft.contracts.access.PublicKeyPin;
import dev.weft.contracts.json.Json;
import dev.weft.executor.join.GatewayClient;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import javax.net.ssl.SSLException;
import tools.jackson.core.JacksonException;

/** Ensures that a joined host's folder holds a credential that the stack accepts. */
final class Enrolment {
    private static final String UNAUTHORIZED = "unauthorized";

    private final JoinRequest request;
    private final StackDataFolder folder;
    private final Member wanted;

    Enrolment(JoinRequest request) {
        this.request = request;
        this.folder = request.folder();
        this.wanted = new Member(request.host(), request.pool());
    }

    /** The host name and pool under which this folder last joined. */
    static Optional<Member> lastMembership(StackDataFolder folder) throws IOException {
        Path file = folder.membershipFile();
        try {
            return Files.exists(file) ? Optional.of(Json.read(Files.readString(file), Member.class)) : Optional.empty();
        } catch (JacksonException damaged) {
            throw CommandException.badInput(file + " is damaged: delete it, and give --name");
        }
    }

    /** A host that has joined before starts even if the stack is down, because it must supervise its running work. */
    void complete() throws IOException, InterruptedException {
        Optional<Member> lastMembership = lastMembership(folder);
        if (lastMembership.isPresent() && !lastMembership.get().host().equals(wanted.host())) {
            throw CommandException.badInput("%s belongs to the host %s: leave --name out, or choose another --data"
                    .formatted(folder, lastMembership.get().host()));
        }
        String credential = PrivateFiles.secret(folder.credentialFile());
        // The token file's pin is preferred, so when the stack's key changes, a host needs only a new token file.
        Optional<PublicKeyPin> pin = offeredPin().or(() -> PublicKeyPin.in(credential));
        String pinned = pin.map(key -> key.onto(credential)).orElse(credential);
        if (PublicKeyPin.wouldBeExposed(pinned, request.url())) {
            throw CommandException.badInput(
                    "--join must begin with https://, or the token would cross the network in clear");
        }
        Optional<Member> accepted;
        try {
            accepted = acceptedAs(pinned);
        } catch (IOException outage) {
            if (lastMembership.isPresent()) {
                return;
            }
            throw explain(outage);
        }
        if (!accepted.equals(Optional.of(wanted))) {
            // A refused credential may be revoked, so a new one is made. But the URL may just lead to another stack,
            // so the old credential is kept until the new one is accepted.
            join(
                    accepted.isEmpty() && lastMembership.isPresent()
                            ? folder.path().resolve("next.credential")
                            : folder.credentialFile());
        }
        if (pin.isPresent()) {
            PrivateFiles.write(
                    folder.credentialFile(), pin.get().onto(PrivateFiles.readSecret(folder.credentialFile())) + "\n");
        }
        PrivateFiles.write(folder.membershipFile(), Json.write(wanted));
    }

    private Optional<PublicKeyPin> offeredPin() {
        try {
            return PublicKeyPin.in(PrivateFiles.readSecret(request.tokenFile()));
        } catch (IOException | CommandException unreadable) {
            // A host that has joined needs no token file. For any other, token() reports the problem.
            return Optional.empty();
        }
    }

    private Optional<Member> acceptedAs(String credential) throws IOException, InterruptedException {
        try {
            return GatewayClient.connect(request.url(), credential).self();
        } catch (GatewayClient.Refusal refusal) {
            if (refusal.code().equals(UNAUTHORIZED)) {
                return Optional.empty();
            }
            throw refusal;
        }
    }

    private void join(Path credentialFile) throws IOException, InterruptedException {
        var application = new Application(wanted.host(), wanted.pool(), PrivateFiles.secret(credentialFile));
        var gateway = GatewayClient.connect(request.url(), token());
        try {
            gateway.join(application);
        } catch (IOException failure) {
            throw explain(failure);
        }
        PrivateFiles.publish(credentialFile, folder.credentialFile());
    }

    private String token() {
        Path file = request.tokenFile();
        try {
            String token = PrivateFiles.readSecret(file);
            if (token.isEmpty()) {
                throw CommandException.badInput("the token file " + file + " is empty");
            }
            return token;
        } catch (IOException unreadable) {
            throw CommandException.badInput(
                    Files.exists(file) ? "cannot read the token file " + file : "there is no token file " + file);
        }
    }

    private CommandException explain(IOException failure) {
        String cannot = "cannot join " + request.url() + ": ";
        String cause = Text.printable(GatewayClient.describe(failure));
        if (failure instanceof SSLException) {
            // A missing token file is the more likely cause, and token() throws an error that says so.
            token();
            return CommandException.badInput(cannot + cause);
        }
        if (!(failure instanceof GatewayClient.Refusal refusal)) {
            return CommandException.badInput(
                    cannot + cause + "; check the URL, and that the stack runs with 'weft up --listen'");
        }
        return switch (refusal.code()) {
            case UNAUTHORIZED, "forbidden" ->
                CommandException.badInput(cannot + request.tokenFile()
                        + " must hold a join token or an admin's token of that stack (" + cause + ")");
            case "unavailable" -> CommandException.failed(cannot + cause);
            default -> CommandException.badInput(cannot + cause);
        };
    }
}
