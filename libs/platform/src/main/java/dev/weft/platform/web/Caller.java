package dev.weft.platform.web;

import static java.util.Objects.requireNonNullElse;

import dev.weft.contracts.access.Role;
import dev.weft.contracts.api.Names;
import dev.weft.contracts.jobs.RunAs;
import dev.weft.contracts.json.WireName;
import jakarta.servlet.http.HttpServletRequest;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;

/** Who sent a request. The gateway learns it from the token, and tells the inner services in headers. */
public record Caller(String user, Role role, @Nullable RunAs runAs, String defaultQueue) {
    private static final String QUEUE_HEADER = "X-Weft-Default-Queue";
    private static final String ROLE_HEADER = "X-Weft-Role";

    /** The uid and then the gids, separated by commas. */
    private static final String ACCOUNT_HEADER = "X-Weft-Account";

    public Caller(String user, Role role, @Nullable RunAs runAs) {
        this(user, role, runAs, Names.DEFAULT_QUEUE);
    }

    /** For an inner service. The gateway never passes on these headers from outside. */
    public static Caller of(HttpServletRequest request) {
        String user = request.getHeader(Names.USER_HEADER);
        Role role = WireName.parse(Role.class, String.valueOf(request.getHeader(ROLE_HEADER)))
                .orElse(null);
        if (user == null || role == null) {
            throw new ApiException(HttpStatus.UNAUTHORIZED, "unauthorized", "send this request to the gateway");
        }
        String account = request.getHeader(ACCOUNT_HEADER);
        return new Caller(
                user,
                role,
                account == null ? null : account(account),
                requireNonNullElse(request.getHeader(QUEUE_HEADER), Names.DEFAULT_QUEUE));
    }

    public Map<String, String> headers() {
        var headers = new HashMap<>(
                Map.of(Names.USER_HEADER, user, ROLE_HEADER, role.wireName(), QUEUE_HEADER, defaultQueue));
        if (runAs != null) {
            headers.put(
                    ACCOUNT_HEADER,
                    Stream.concat(Stream.of(runAs.uid()), runAs.gids().stream())
                            .map(String::valueOf)
                            .collect(Collectors.joining(",")));
        }
        return headers;
    }

    /**
     * Whether the caller may read and change {@code owner}'s work. Only the role user owns anything: a viewer of the
     * same name does not.
     */
    public boolean actsFor(String owner) {
        return role == Role.ADMIN || (role == Role.USER && user.equals(owner));
    }

    /** Refuses a caller who does not act for the owner of {@code work}, which is a job or a service. */
    public void checkActsFor(String owner, String work) {
        if (!actsFor(owner)) {
            throw ApiException.forbidden(
                    role == Role.USER
                            ? work + " is another user's"
                            : "a token with the role " + role.wireName() + " cannot look into " + work);
        }
    }

    public boolean isAdmin() {
        return role == Role.ADMIN;
    }

    private static RunAs account(String header) {
        List<Integer> ids =
                Stream.of(header.split(",", -1)).map(Integer::valueOf).toList();
        return new RunAs(ids.get(0), ids.subList(1, ids.size()));
    }
}
