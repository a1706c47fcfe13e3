package dev.weft.gateway.access;

import dev.weft.contracts.access.Role;
import dev.weft.contracts.access.TokenView;
import dev.weft.contracts.schema.ApiField;
import dev.weft.contracts.schema.ApiObject;
import dev.weft.contracts.schema.Bounds;
import dev.weft.contracts.schema.CrossChecked;
import dev.weft.contracts.schema.DurationBounds;
import dev.weft.contracts.schema.Format;
import dev.weft.contracts.schema.JsonField;
import dev.weft.contracts.schema.TextFormat;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The body of {@code POST /v1/tokens}. */
@ApiObject(example = "{\"user\": \"ann\", \"role\": \"user\"}")
public record TokenRequest(
        @ApiField(value = "Whose jobs it submits.", required = true) @Format(TextFormat.USER_NAME)
        String user,

        @ApiField(value = "What its holder may do.", required = true, except = "host")
        Role role,

        @ApiField("The account that the user's work runs as.") @Nullable @Bounds
        Integer uid,

        @ApiField("Its groups, the primary one first.") @Bounds(max = 256)
        List<@Bounds Integer> gids,

        @ApiField("A duration such as 90d. Never, if absent.") @Nullable @DurationBounds(fromZero = true)
        Duration expiresIn,

        @ApiField("Where its jobs and services go if they name no queue.") @Nullable @Format(TextFormat.IDENTIFIER)
        String defaultQueue)
        implements CrossChecked {
    @Override
    public TokenRequest crossCheck(JsonField given) {
        if (role == Role.USER && user.equals(TokenView.ADMIN_USER)) {
            throw given.child("user")
                    .invalid("cannot be admin for the role user: it would own the jobs and secrets of admin.token");
        } else if (uid == null && !gids.isEmpty()) {
            throw given.child("gids").invalid("needs a uid");
        } else if (expiresIn != null && expiresIn.isZero()) {
            throw given.child("expiresIn").mustBe("above zero");
        }
        return this;
    }
}
