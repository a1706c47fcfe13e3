package dev.weft.gateway.access;

import dev.weft.contracts.access.Role;
import dev.weft.contracts.access.TokenView;
import dev.weft.contracts.json.Json;
import java.util.List;
import java.util.Set;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Component;

/** The tokens in the gateway's schema. */
@Component
class TokenTable implements TokenStore {
    private final JdbcTemplate jdbc;

    TokenTable(JdbcTemplate jdbc) {
        this.jdbc = jdbc;
    }

    @Override
    public List<Stored> all() {
        return jdbc.query(
                "select hash, document from token where not revoked",
                (row, number) -> new Stored(row.getString(1), Json.read(row.getString(2), TokenView.class)));
    }

    @Override
    public boolean add(Stored stored) {
        TokenView token = stored.token();
        String insert = "insert into token (id, hash, host, document) values (?, ?, ?, ?) on conflict do nothing";
        String host = token.role() == Role.HOST ? token.user() : null;
        return jdbc.update(insert, token.id(), stored.hash(), host, Json.write(token)) == 1;
    }

    @Override
    public void replace(TokenView token) {
        jdbc.update("update token set document = ? where id = ?", Json.write(token), token.id());
    }

    @Override
    public boolean revoke(String id) {
        return jdbc.update("update token set revoked = true where id = ?", id) == 1;
    }

    @Override
    public Set<String> suspended() {
        return Set.copyOf(jdbc.query("select id from token where suspended", (row, number) -> row.getString(1)));
    }

    @Override
    public void endSuspension() {
        jdbc.update("update token set suspended = false where suspended");
    }

    @Override
    public boolean hasEverJoined(String host) {
        return Boolean.TRUE.equals(
                jdbc.queryForObject("select exists (select from token where host = ?)", Boolean.class, host));
    }
}
