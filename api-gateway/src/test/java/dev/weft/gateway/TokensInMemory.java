package dev.weft.gateway;

import dev.weft.contracts.access.TokenView;
import dev.weft.gateway.access.TokenStore;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Stands in for the gateway's table, which the system tests cover. */
final class TokensInMemory implements TokenStore {
    private final Map<String, Stored> byId = new ConcurrentHashMap<>();

    @Override
    public List<Stored> all() {
        return List.copyOf(byId.values());
    }

    @Override
    public boolean add(Stored stored) {
        return byId.putIfAbsent(stored.token().id(), stored) == null;
    }

    @Override
    public void replace(TokenView token) {
        byId.computeIfPresent(token.id(), (id, held) -> new Stored(held.hash(), token));
    }

    @Override
    public boolean revoke(String id) {
        return byId.remove(id) != null;
    }

    @Override
    public Set<String> suspended() {
        return Set.of();
    }

    @Override
    public void endSuspension() {}

    @Override
    public boolean hasEverJoined(String host) {
        return all().stream().anyMatch(held -> held.token().user().equals(host));
    }
}
