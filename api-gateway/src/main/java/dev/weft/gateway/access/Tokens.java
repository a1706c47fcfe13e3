package dev.weft.gateway.access;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weft.contracts.access.HostProtocol;
import dev.weft.contracts.access.NewToken;
import dev.weft.contracts.access.PublicKeyPin;
import dev.weft.contracts.access.Role;
import dev.weft.contracts.access.Sha256;
import dev.weft.contracts.access.TokenView;
import dev.weft.contracts.api.RestorePoint;
import dev.weft.gateway.tls.Https;
import dev.weft.platform.Worker;
import dev.weft.platform.access.FileToken;
import java.security.SecureRandom;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.stereotype.Component;

/** Every token, held in memory, so that a request costs no query and tokens work while the database is down. */
@Component
public class Tokens extends Worker {
    /** How soon a gateway learns of a token that another gateway made or revoked. */
    private static final Duration REFRESH = Duration.ofSeconds(5);

    /** Too long to guess, so a quick hash without salt is enough. */
    private static final int TOKEN_BYTES = 32;

    private static final int ID_BYTES = 6;

    public static final String SUSPENDED = "the stack was restored from a backup, and this token waits for an admin's '"
            + RestorePoint.CONFIRM_COMMAND + "'";

    private final SecureRandom random = new SecureRandom();
    private final TokenStore store;
    private final Optional<PublicKeyPin> pin;
    private final AdminToken admin;
    private final Map<String, SignIn> signInsByHash = new ConcurrentHashMap<>();
    private volatile Map<String, TokenView> byHash = Map.of();
    private volatile Set<String> suspended = Set.of();

    private record SignIn(TokenView token, FileToken madeUnder) {}

    Tokens(TokenStore store, Https https, AdminToken admin) {
        super("weft-tokens");
        this.pin = https.pin();
        this.store = store;
        this.admin = admin;
        refresh();
    }

    /** Finds an expired token too. */
    public Optional<TokenView> find(String text) {
        if (admin.current().matches(text)) {
            return Optional.of(AdminToken.VIEW);
        }
        String hash = hash(text);
        return Optional.ofNullable(byHash.get(hash))
                .or(() -> Optional.ofNullable(signIns().get(hash)).map(SignIn::token));
    }

    /** In the order of their ids, and without the one in the admin's file. */
    public List<TokenView> all() {
        return Stream.concat(
                        byHash.values().stream(), signIns().values().stream().map(SignIn::token))
                .sorted(Comparator.comparing(TokenView::id))
                .toList();
    }

    public NewToken create(TokenRequest wanted) {
        NewToken made = generate(wanted);
        if (!store.add(new TokenStore.Stored(hash(made.token()), made.details()))) {
            throw new IllegalStateException("the token id " + made.details().id() + " was drawn twice");
        }
        refresh();
        return made;
    }

    /** It is not stored, so it ends with this gateway's process, and no backup brings it back. */
    public NewToken createForSignIn(TokenRequest wanted) {
        NewToken made = generate(wanted);
        signInsByHash.put(hash(made.token()), new SignIn(made.details(), admin.current()));
        return made;
    }

    private NewToken generate(TokenRequest wanted) {
        String text = "weft_" + randomHex(TOKEN_BYTES);
        Instant now = now();

        var token = new TokenView(
                newId(),
                wanted.user(),
                wanted.role(),
                wanted.uid(),
                wanted.gids(),
                null,
                now,
                wanted.expiresIn() == null ? null : now.plus(wanted.expiresIn()),
                wanted.defaultQueue());
        return new NewToken(pin.map(key -> key.onto(text)).orElse(text), token);
    }

    /** The sign-in tokens. They stop working when the admin's token is replaced. */
    private Map<String, SignIn> signIns() {
        FileToken current = admin.current();
        signInsByHash.values().removeIf(signIn -> !signIn.madeUnder().equals(current));
        return signInsByHash;
    }

    /**
     * Registers a joining host's credential. Returns false if the host already has another, or if this one was revoked.
     */
    public boolean admit(HostProtocol.Application host) {
        var fresh = new TokenView(newId(), host.host(), Role.HOST, null, List.of(), host.pool(), now(), null, null);
        store.add(new TokenStore.Stored(hash(host.credential()), fresh));
        refresh();
        TokenView held = find(host.credential()).orElse(null);
        if (held == null || held.role() != Role.HOST || !held.user().equals(host.host())) {
            return false;
        }
        if (!host.pool().equals(held.pool())) {
            store.replace(new TokenView(
                    held.id(), held.user(), Role.HOST, null, List.of(), host.pool(), held.createdAt(), null, null));
            refresh();
        }
        return true;
    }

    /** Whether it came from a backup, after which it may have been revoked, and no admin has yet confirmed the restore. */
    public boolean isSuspended(TokenView token) {
        return suspended.contains(token.id());
    }

    public void endSuspension() {
        store.endSuspension();
        refresh();
    }

    public boolean hasEverJoined(String host) {
        return store.hasEverJoined(host);
    }

    /** Returns whether there was such a token. */
    public boolean revoke(String id) {
        if (signInsByHash.values().removeIf(signIn -> signIn.token().id().equals(id))) {
            return true;
        }
        boolean known = store.revoke(id);
        refresh();
        return known;
    }

    @Override
    protected void round() throws InterruptedException {
        if (!awaitWake(REFRESH)) {
            refresh();
        }
    }

    /** One at a time, so that an older read never replaces a newer one. */
    private synchronized void refresh() {
        suspended = store.suspended();
        byHash = store.all().stream().collect(Collectors.toMap(TokenStore.Stored::hash, TokenStore.Stored::token));
    }

    private String newId() {
        return "tok-" + randomHex(ID_BYTES);
    }

    private String randomHex(int length) {
        byte[] bytes = new byte[length];
        random.nextBytes(bytes);
        return HexFormat.of().formatHex(bytes);
    }

    private static Instant now() {
        return Instant.now().truncatedTo(ChronoUnit.MILLIS);
    }

    private static String hash(String text) {
        return Sha256.hex(PublicKeyPin.strip(text).getBytes(UTF_8));
    }
}
