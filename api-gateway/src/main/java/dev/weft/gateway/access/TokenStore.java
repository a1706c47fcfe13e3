package dev.weft.gateway.access;

import dev.weft.contracts.access.TokenView;
import java.util.List;
import java.util.Set;

/** Where tokens are kept. */
public interface TokenStore {
    /** A token by the hash of its text. */
    record Stored(String hash, TokenView token) {}

    /** All that are not revoked. */
    List<Stored> all();

    /** Returns false, and adds nothing, if the hash is known or the token is for a host that has a credential. */
    boolean add(Stored stored);

    void replace(TokenView token);

    /** Returns whether there was such a token. */
    boolean revoke(String id);

    /** The ids of the tokens that came from a backup, until an admin confirms the restore. */
    Set<String> suspended();

    void endSuspension();

    boolean hasEverJoined(String host);
}
