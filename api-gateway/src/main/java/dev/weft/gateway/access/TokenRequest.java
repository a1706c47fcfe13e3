package dev.weft.gateway.access;

import dev.weft.contracts.access.Role;
import dev.weft.contracts.access.TokenView;
import dev.weft.contracts.jobs.RunAs;
import dev.weft.contracts.json.Durations;
import dev.weft.contracts.json.WireName;
import dev.weft.platform.web.ApiException;
import dev.weft.platform.web.Bodies;
import dev.weft.platform.web.QueryRules;
import java.time.Duration;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The body of {@code POST /v1/tokens}, checked. */
public record TokenRequest(
        String user,
        Role role,
        @Nullable RunAs runAs,
        @Nullable Duration life,
        @Nullable String defaultQueue) {
    private static final Pattern USER = Pattern.compile("\\w[\\w.@+-]{0,127}");
    private static final int MAX_GIDS = 256;
    private static final Duration MAX_LIFE = Duration.ofDays(3650);

    public static TokenRequest read(ObjectNode body) {
        Bodies.allowOnly(body, "user", "role", "uid", "gids", "expiresIn", "defaultQueue");
        String user = body.path("user").stringValueOpt().orElse("");
        if (!USER.matcher(user).matches()) {
            throw ApiException.invalid("user", "must be a name of at most 128 ASCII letters, digits and _ . @ + -");
        }
        Role role = WireName.parse(
                        Role.class, body.path("role").stringValueOpt().orElse(""))
                .filter(named -> named != Role.HOST)
                .orElseThrow(() -> ApiException.invalid("role", "must be one of admin, user, viewer, client, join"));
        if (role == Role.USER && user.equals(TokenView.ADMIN_USER)) {
            throw ApiException.invalid(
                    "user", "cannot be admin for the role user: it would own the jobs and secrets of admin.token");
        }
        String queue = body.hasNonNull("defaultQueue")
                ? QueryRules.name(
                        "defaultQueue",
                        body.path("defaultQueue").stringValueOpt().orElse(""))
                : null;
        return new TokenRequest(user, role, account(body), body.hasNonNull("expiresIn") ? life(body) : null, queue);
    }

    private static @Nullable RunAs account(ObjectNode body) {
        JsonNode gids = body.path("gids");
        if (body.hasNonNull("gids") && (!gids.isArray() || gids.size() > MAX_GIDS)) {
            throw ApiException.invalid("gids", "must be a list of at most " + MAX_GIDS + " numbers");
        }
        if (body.hasNonNull("uid")) {
            return new RunAs(
                    id("uid", body.path("uid")),
                    gids.valueStream().map(gid -> id("gids", gid)).toList());
        }
        if (!gids.isEmpty()) {
            throw ApiException.invalid("gids", "needs a uid");
        }
        return null;
    }

    private static int id(String field, JsonNode value) {
        if (!value.isInt() || value.intValue() < 0) {
            throw ApiException.invalid(field, "takes whole numbers from 0 to " + Integer.MAX_VALUE);
        }
        return value.intValue();
    }

    private static Duration life(ObjectNode body) {
        return body.path("expiresIn")
                .stringValueOpt()
                .flatMap(Durations::parse)
                .filter(life -> life.compareTo(Duration.ZERO) > 0 && life.compareTo(MAX_LIFE) <= 0)
                .orElseThrow(() -> ApiException.invalid(
                        "expiresIn",
                        "must be a duration such as \"90d\", above zero and at most " + MAX_LIFE.toDays() + " days"));
    }
}
